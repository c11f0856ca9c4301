// Streamlit sends a text only when its field is left. Send it sooner: at each pause, before a tap
// (which on a phone leaves no field), and as the page or a dialog goes.
const FIELDS = "textarea, [data-testid=stSidebar] [data-testid=stTextInput] input";

export default function () {
  if (window.savesWhileTyping) return;
  window.savesWhileTyping = true;
  let unsent, timer;

  function send() {
    clearTimeout(timer);
    const keys = { key: "Enter", keyCode: 13, ctrlKey: true, bubbles: true };
    unsent?.dispatchEvent(new KeyboardEvent("keydown", keys));
    unsent = undefined;
  }
  document.addEventListener("input", ({ target, isComposing }) => {
    if (!target.matches(FIELDS)) return;
    clearTimeout(timer);
    unsent = target;
    if (!isComposing) timer = setTimeout(send, 500);
  });
  document.addEventListener("pointerdown", send, true);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && send(), true);
  addEventListener("beforeunload", send);
  window.navigation?.addEventListener("navigate", send); // Back; popstate would be too late

  // A double click on Run means one run.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest(".st-key-run, .st-key-replay")) event.stopPropagation();
  }, true);
}
