// Adds to the URL, in the same history entry.
export default function ({ data }) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(data)) url.searchParams.set(name, value);
  history.replaceState(history.state, "", url);
}
