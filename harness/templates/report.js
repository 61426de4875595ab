const form = document.getElementById("filters");
const findings = [...document.querySelectorAll("tbody")];

function setOpen(finding, open) {
  finding.querySelector("button").setAttribute("aria-expanded", open);
  finding.querySelector(".details").hidden = !open;
  const line = finding.querySelector(".offending");
  if (open && line) line.parentNode.scrollTop = line.offsetTop - line.parentNode.clientHeight / 2;
}

function filter() {
  const words = form.elements.text.value.toLowerCase().split(/\s+/);
  for (const finding of findings) {
    const parts = finding.querySelectorAll("button, .message, .where, li");
    const text = [...parts].map((part) => part.textContent).join(" ").toLowerCase();
    finding.hidden = !form.elements[finding.dataset.standing].checked || !words.every((word) => text.includes(word));
  }
  form.elements.shown.value = `${findings.filter((finding) => !finding.hidden).length} of ${findings.length}`;
}

for (const finding of findings) {
  const isFirstNew = finding === findings[0] && finding.dataset.standing === "new";
  setOpen(finding, location.hash ? location.hash === `#${finding.id}` : isFirstNew);
  finding.querySelector("button").onclick = () => setOpen(finding, finding.querySelector(".details").hidden);
}
if (form) {
  // index.html?filter=aarch64 opens the page filtered, so that a link can point at a few findings.
  form.elements.text.value = new URLSearchParams(location.search).get("filter") ?? "";
  form.oninput = filter;
  form.onsubmit = (event) => event.preventDefault();
  filter();
}
