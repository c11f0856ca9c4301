// Scrolls to a container, or to the top. A container fills bit by bit, so it is followed until
// the user does something.
export default function ({ parentElement, data }) {
  if (parentElement.scrolled === data.id) return;
  parentElement.scrolled = data.id;
  const page = document.querySelector("[data-testid=stMain]");
  const target = data.key && document.querySelector(`.st-key-${data.key}`);
  if (!target) return page.scrollTo(0, 0);

  const growth = new ResizeObserver(() => target.scrollIntoView({ block: "nearest" }));
  growth.observe(target);
  const following = new AbortController();
  for (const action of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(action, stop, { capture: true, passive: true, signal: following.signal });
  }
  function stop() {
    growth.disconnect();
    following.abort();
  }
}
