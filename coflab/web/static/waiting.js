// A page that waits for slow work asks until it gets an answer, even if coflab is stopped and started meanwhile.
const RETRY_MS = 2000;
const NO_ANSWER = ["coflab does not answer", "Is its window still open? This page goes on by itself once it is back."];
const NEW_LINK = ["coflab has a new link", "It was started again. Open the link that it printed in another tab, and this page goes on."];

function askAgain(waiting, [title, advice]) {
  if (!waiting.matches(".working")) return;
  waiting.querySelector("h1").textContent = title;
  waiting.querySelector("p").textContent = advice;
  setTimeout(() => htmx.trigger(waiting, "retry"), RETRY_MS);
}

for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ target }) => askAgain(target, NO_ANSWER));
}

// A proxy's error page, or the refusal of an old cookie, has no <main> to take the place of this one.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const waiting = detail.requestConfig.elt;
  if (!waiting.matches(".working") || detail.serverResponse.includes('<main id="main"')) return;
  detail.shouldSwap = false;
  askAgain(waiting, detail.xhr.status === 403 ? NEW_LINK : NO_ANSWER);
});
