// Streamlit sends a text only when its field is left. Send it at each pause, so a reload keeps it.
export default function () {
  if (window.savesWhileTyping) return;
  window.savesWhileTyping = true;
  let timer;
  document.addEventListener("input", ({ target, isComposing }) => {
    clearTimeout(timer);
    if (target.tagName !== "TEXTAREA" || isComposing) return;
    const keys = { key: "Enter", keyCode: 13, ctrlKey: true, bubbles: true };
    timer = setTimeout(() => target.dispatchEvent(new KeyboardEvent("keydown", keys)), 500);
  });
}
