// Where the automaton is wider than the screen, keeps its lit state in the middle.
export default function ({ parentElement }) {
  const box = parentElement.closest(".st-key-wide-states");
  function centre() {
    const lit = box.querySelector("g.lit")?.getBoundingClientRect();
    if (!lit) return;
    box.scrollLeft += lit.x + lit.width / 2 - box.getBoundingClientRect().x - box.clientWidth / 2;
  }
  const drawing = new MutationObserver(centre);
  drawing.observe(box, { subtree: true, childList: true, attributes: true });
  centre();
  return () => drawing.disconnect();
}
