// What a page does once its server has been away.
export default function ({ setStateValue }) {
  const watching = Boolean(window.rerunPage);
  window.rerunPage = () => setStateValue("back", Date.now());
  if (watching) return;
  const app = document.querySelector("[data-test-connection-state]");
  const isConnected = () => app.dataset.testConnectionState === "CONNECTED";

  // A new session knows none of this page's widgets, and would ignore them until it has drawn them.
  new MutationObserver(() => isConnected() && setTimeout(() => window.rerunPage())).observe(app, {
    attributeFilter: ["data-test-connection-state"],
  });

  // A server that came back with a new access code refuses this page. A reload asks for the code.
  setInterval(async () => {
    if (isConnected()) return;
    const answer = await fetch("/_stcore/health").catch(() => null);
    if (answer?.status === 403) location.reload();
  }, 1500);
}
