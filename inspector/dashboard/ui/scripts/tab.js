// The server gives each page load an id. This tab's earlier one leads it to this tab's draft.
const KEY = "logit-inspector-tab";

export default function ({ data, setStateValue }) {
  const earlier = sessionStorage.getItem(KEY);
  if (earlier && earlier !== data.id && earlier !== data.resumed) {
    setStateValue("earlier", { id: earlier, of: data.id });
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
