// Streamlit adds a history entry for every change to the URL. Back should undo one move instead.
export default function () {
  if (window.keepsHistoryShort) return;
  window.keepsHistoryShort = true;
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
    const [from, to] = [location.href, url].map((each) => new URL(each, location.href));
    if (isSameMove(from, to)) history.replaceState(state, title, url);
    else push(state, title, url);
  };
}

function isSameMove(from, to) {
  for (const url of [from, to]) {
    url.searchParams.delete("step");
    url.searchParams.sort();
  }
  if (from.search !== to.search) return false;
  // st.switch_page first puts the new page's query on the old page, and then changes the path.
  return from.pathname === to.pathname || ["run", "lesson"].some((key) => to.searchParams.has(key));
}
