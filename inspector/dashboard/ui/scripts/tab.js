// The server gives each page load an id. This tab's earlier one leads it to this tab's draft.
const KEY = "logit-inspector-tab";
let withInput = false; // it stays set, since the server may see only the last of several messages

export default function ({ data, setStateValue }) {
  const earlier = sessionStorage.getItem(KEY);
  if (earlier && earlier !== data.id && earlier !== data.resumed) {
    tell(setStateValue, { id: earlier, of: data.id });
  } else {
    sessionStorage.setItem(KEY, data.id);
  }
  if (window.followsTab) return;
  window.followsTab = true;

  // With this, a reload starts on its own draft, and shows no other tab's for a moment.
  addEventListener("pagehide", () => {
    document.cookie = `${data.cookie}=${sessionStorage.getItem(KEY)}; max-age=10; path=/; samesite=lax`;
  });
}

// Streamlit sends all that changes before its next timer as one message, which reruns one fragment.
// Input that shares a message with this one would go unanswered, so the server is told of it.
function tell(setStateValue, earlier) {
  const listening = new AbortController();
  let sent = false;
  function send() {
    sent = true;
    const told = { ...earlier, withInput, at: performance.now() }; // a repeat must be a change too
    setStateValue("earlier", told);
    setStateValue("echo", told); // follow_tab needs two callbacks
  }
  function heard() {
    withInput = true;
    send();
  }
  for (const type of ["pointerdown", "click", "keydown"]) {
    addEventListener(type, heard, { capture: true, signal: listening.signal });
  }
  // Input from before now has gone by the first timer, and this message by the second.
  setTimeout(() => {
    if (!sent) send();
    setTimeout(() => listening.abort());
  });
}
