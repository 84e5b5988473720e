// The workbench's forms. Each calls the JSON API; users' text only ever becomes text nodes.
"use strict";

const message = document.getElementById("message");

function tell(text, failed = false) {
  message.textContent = (text.charAt(0).toUpperCase() + text.slice(1)).replaceAll("`", "");
  message.classList.toggle("failed", failed);
}

async function post(form, path, options) {
  const button = form.querySelector("button");
  button.disabled = true;
  try {
    const response = await fetch(location.origin + path, { method: "POST", ...options });
    if (response.ok) return await response.json();
    if (response.status === 413) throw new Error("That is more than the server takes at a time.");
    const { detail } = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
    throw new Error(Array.isArray(detail) ? detail.map((own) => `${own.loc.at(-1)}: ${own.msg}`).join("; ") : detail);
  } catch (error) {
    tell(error instanceof TypeError ? "The server cannot be reached." : error.message, true);
  } finally {
    button.disabled = false;
  }
}

const filled = (form) => [...new FormData(form)].filter(([, value]) => value !== "");

async function decide(form) {
  if (form.dataset.ask && !confirm(form.dataset.ask)) return;
  const body = JSON.stringify({ ...JSON.parse(form.dataset.values ?? "{}"), ...Object.fromEntries(filled(form)) });
  const decision = await post(form, form.dataset.api, { headers: { "Content-Type": "application/json" }, body });
  if (decision === null) tell("Nothing changed.");
  if (!decision) return;
  const done = `${decision.undone ? "Took back" : "Done:"} ${decision.verb} on ${decision.machine}: ${decision.summary}`;
  sessionStorage.setItem("message", done);
  if (decision.undone && !["name", "dismiss", "correct", "acknowledge", "merge"].includes(decision.verb)) {
    location.href = "/"; // the page's subject may have gone with the decision
  } else {
    location.reload();
  }
}

function cell(row, text, link) {
  const holder = row.insertCell().appendChild(document.createElement(link ? "a" : "span"));
  holder.textContent = (text ?? "").replaceAll("`", "");
  if (link) holder.href = link;
}

async function upload(form) {
  const body = new FormData();
  filled(form).forEach(([name, value]) => body.append(name, value));
  tell("Reading…");
  const verdicts = await post(form, body.has("label") ? "/api/learn" : "/api/diagnose", { body });
  if (!verdicts) return;
  const results = document.getElementById("results");
  for (const own of verdicts.toReversed()) {
    const row = results.querySelector("tbody").insertRow(0);
    const pattern = own.status === "new" ? own.pattern : null;
    cell(row, own.id, own.id && `/recordings/${own.id}`);
    cell(row, own.file);
    cell(row, own.status);
    cell(row, own.condition ?? pattern, pattern && `/patterns/${pattern}`);
    cell(row, [...new Set(own.findings.map((finding) => finding.fault))].join(", "));
    const notes = [own.severe && `Severe: ${own.severe}`, own.reason, own.repeat && "seen before", ...own.warnings];
    cell(row, notes.filter(Boolean).join("; "));
  }
  results.hidden = false;
  form.elements.files.value = form.elements.label.value = ""; // the next files must not be learned by oversight
  const read = verdicts.filter((own) => own.read).length;
  tell(`Read ${read} of ${verdicts.length}.`, read < verdicts.length);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  (event.target.id === "upload" ? upload : decide)(event.target);
});

const drop = document.querySelector(".drop");
for (const kind of drop ? ["dragover", "dragleave", "drop"] : []) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", kind === "dragover");
    if (kind === "drop") drop.querySelector("input").files = event.dataTransfer.files;
  });
}

tell(sessionStorage.getItem("message") ?? "");
sessionStorage.removeItem("message");
