// Fills the slow parts of a page after it is shown, so that no page keeps the user waiting.

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

async function fill(place, url, options) {
  let html;
  try {
    const response = await fetch(url, options);
    html = await response.text();
    if (!response.ok) {
      const refusal = parse(html).getElementById("refusal");
      html = refusal?.innerHTML ?? '<p class="error">Open the link that the app printed.</p>';
    }
  } catch {
    html = '<p class="error" role="alert">The app has stopped. Start it again.</p>';
  }
  const focused = place.contains(document.activeElement);
  const steps = place.querySelector("[data-poll] ~ .progress");
  const fresh = parse(html).querySelector("[data-poll] ~ .progress");
  // While a job goes on, its Cancel button stays put, so that no click is lost.
  if (steps && fresh) steps.replaceWith(fresh);
  else place.innerHTML = html;
  if (focused) place.querySelector("a.button, button")?.focus();
  if (place.querySelector("[data-poll]")) setTimeout(fill, 1000, place, url);
  loadParts(place);
}

function loadParts(within) {
  for (const part of within.querySelectorAll("[data-load]")) fill(part, part.dataset.load);
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.swap) fill(target.closest("[data-load]"), target.dataset.swap);
  if ("back" in target.dataset) history.back();
});

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.slices) return;
  target.closest("figure").querySelector("img").src = `${target.dataset.slices}&z=${target.value}`;
});

// The form stays as it is, and so keeps its chosen files after a mistake.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.into) return form.classList.add("busy");
  event.preventDefault();
  const place = document.getElementById(form.dataset.into);
  place.innerHTML = '<p class="waiting" role="status">Measuring and scoring…</p>';
  await fill(place, location.href, { method: "POST", body: new FormData(form) });
  place.focus();
});

addEventListener("pageshow", () => document.querySelector(".busy")?.classList.remove("busy"));

if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", "/");
loadParts(document);
