// The output as navigation: click a token, or use the arrow keys anywhere outside a field.
// steps.js follows it, through the event "li-step" and the root's `step` and `choose`.
export default function ({ parentElement, data, setStateValue }) {
  let root = parentElement.querySelector(".li-output");
  if (!root) {
    root = parentElement.appendChild(document.createElement("div"));
    root.className = "li-output";
    root.tabIndex = 0;
    root.setAttribute("aria-label", "Output tokens. The left and right arrow keys choose a step.");
  }
  if (root.html !== data.html) {
    root.innerHTML = root.html = data.html;
    root.awaited = undefined;
  }
  root.dataset.strip = data.key;
  root.choose = choose;
  const tokens = root.querySelectorAll("[data-step]");

  function mark(step) {
    root.querySelector(".chosen")?.classList.remove("chosen");
    const token = tokens[(root.step = step)], strip = root.firstChild;
    if (!token) return;
    token.classList.add("chosen");
    const below = token.offsetTop - strip.scrollTop;
    if (below < 0 || below > strip.clientHeight - 30) strip.scrollTop = token.offsetTop - 60;
    document.dispatchEvent(new CustomEvent("li-step", { detail: data.key }));
  }
  function choose(step) {
    if (!tokens[step]) return;
    mark((root.awaited = step));
    const at = (root.asked = Date.now());
    // Telling the server sets Streamlit to work in the browser too, so the step is painted first.
    requestAnimationFrame(() => setTimeout(() => setStateValue("chosen", { step, at })));
  }
  // The answer to an earlier key press must not pull the mark back.
  if (root.awaited === undefined || root.awaited === data.step || Date.now() - root.asked > 3000) {
    root.awaited = undefined;
    mark(data.step);
  }

  root.onclick = (event) => choose(Number(event.target.closest("[data-step]")?.dataset.step));
  document.removeEventListener("keydown", root.onArrow);
  root.onArrow = (event) => {
    const inside = root.contains(event.target);
    const moves = { ArrowLeft: root.step - 1, ArrowRight: root.step + 1 };
    const step = (inside ? { ...moves, Home: 0, End: tokens.length - 1 } : moves)[event.key];
    const taken = event.target.closest?.("input, textarea, canvas, [role=slider], [role=tab], [role=radio]");
    if (step === undefined || taken || event.altKey || event.metaKey || !root.isConnected) return;
    event.preventDefault();
    choose(step);
  };
  document.addEventListener("keydown", root.onArrow);
  return () => document.removeEventListener("keydown", root.onArrow);
}
