// Shows the step that a strip has chosen. All the HTML is made and escaped in step_views.py.
const FRAME = `<div class="about"></div><div class="li-faint note"></div>
  <div class="panes"><div class="cards"></div><div class="table"></div></div>`;
const ROWS_ABOVE = 3;

export default function ({ parentElement, data }) {
  let root = parentElement.querySelector(".li-views");
  if (!root) {
    root = parentElement.appendChild(document.createElement("div"));
    root.className = "li-views";
    root.innerHTML = FRAME;
    root.current = Object.assign(document.createElement("div"), { className: "current" });
  }
  if (root.shown === data.id) return root.stop;
  root.shown = data.id;
  root.stop?.();

  const part = (name) => root.querySelector(`.${name}`);
  const strip = () => document.querySelector(`[data-strip="${CSS.escape(data.strip)}"]`);
  part("note").textContent = data.note;
  part("cards").innerHTML = data.cards;
  part("table").innerHTML = data.table;
  part("panes").classList.toggle("paired", data.paired);
  const cards = [...part("cards").children];

  function show() {
    const step = strip()?.step;
    // Outside the part of a long run that was sent, the server's answer brings the step.
    root.classList.toggle("waiting", !data.steps[step]);
    if (!data.steps[step]) return;
    const [about, bars] = data.steps[step];
    part("about").innerHTML = about;
    root.querySelectorAll(".chosen").forEach((each) => each.classList.remove("chosen"));
    root.querySelectorAll(`[data-step="${step}"]`).forEach((each) => each.classList.add("chosen"));
    showBars(step, bars);
    keepInView(part("table").querySelector(".chosen"));
  }

  function showBars(step, bars) {
    const { current } = root;
    current.remove();
    if (cards.some((card) => Number(card.dataset.step) === step)) return;
    current.className = cards.length ? "current li-card chosen" : "current";
    current.innerHTML = cards.length ? `<div><b>Step ${step}</b></div>${bars}` : bars;
    const following = cards.find((card) => Number(card.dataset.step) > step);
    part("cards").insertBefore(current, following ?? null);
  }

  // Not scrollIntoView, which would move the whole page too.
  function keepInView(row) {
    if (!row) return;
    const box = row.closest(".li-scroll"), heading = box.querySelector("thead").offsetHeight;
    const top = row.offsetTop - box.scrollTop;
    if (top < heading || top + row.offsetHeight > box.clientHeight) {
      const first = row.parentElement.rows[Math.max(0, row.sectionRowIndex - ROWS_ABOVE)];
      const wanted = first.offsetTop - heading, table = row.closest("table");
      // Near the end the box cannot scroll that far. Some room below keeps its top row whole.
      table.style.marginBottom = 0;
      const lacking = Math.max(0, wanted - (box.scrollHeight - box.clientHeight));
      table.style.marginBottom = `${lacking % row.offsetHeight}px`;
      box.scrollTop = wanted;
    }
  }

  root.onclick = ({ target }) => {
    const clicked = target.closest("[data-step]");
    if (clicked) strip()?.choose(Number(clicked.dataset.step));
  };
  const follow = ({ detail }) => detail === data.strip && show();
  document.addEventListener("li-step", follow);
  root.stop = () => document.removeEventListener("li-step", follow);
  show();
  return root.stop;
}
