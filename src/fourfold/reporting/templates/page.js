"use strict";
// This only shows, hides and reorders what is already in the page.

for (const heatmap of document.querySelectorAll(".heatmap")) {
  const buttons = heatmap.querySelectorAll("button");
  for (const button of buttons) {
    button.addEventListener("click", () => {
      heatmap.classList.toggle("shares", button.dataset.show === "shares");
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
    });
  }
}

for (const table of document.querySelectorAll(".sortable")) {
  const rows = [...table.tBodies[0].rows];
  const heads = [...table.tHead.rows[0].cells];
  const names = new Intl.Collator(undefined, { numeric: true });
  heads.forEach((head, column) => {
    head.firstElementChild.addEventListener("click", () => {
      const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of heads) other.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort((first, second) => {
        const [a, b] = [first.cells[column], second.cells[column]];
        if (column === 0) return sign * names.compare(a.textContent, b.textContent);
        const undefinedLast = (a.dataset.key === "") - (b.dataset.key === "");
        return undefinedLast || sign * (a.dataset.key - b.dataset.key);
      });
      const body = document.createElement("tbody");
      for (const row of rows) body.append(row);
      table.tBodies[0].replaceWith(body);
    });
  });
  table.parentElement.previousElementSibling.addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  });
}

for (const explorer of document.querySelectorAll(".explorer")) {
  const readouts = JSON.parse(explorer.dataset.readouts);
  const points = JSON.parse(explorer.dataset.points);
  const slider = explorer.querySelector("input");
  const show = () => {
    const step = slider.valueAsNumber;
    slider.setAttribute("aria-valuetext", readouts[0][step]);
    explorer.querySelectorAll("dd").forEach((readout, k) => (readout.textContent = readouts[k][step]));
    explorer.querySelectorAll("circle").forEach((dot, k) => {
      const point = points[k][step];
      dot.setAttribute("visibility", point ? "visible" : "hidden");
      if (point) {
        dot.setAttribute("cx", point[0]);
        dot.setAttribute("cy", point[1]);
      }
    });
  };
  slider.addEventListener("input", show);
  show();
}
