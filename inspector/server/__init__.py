"""What outlives a page view: stored runs, the queue, the model process, and who may come in."""
