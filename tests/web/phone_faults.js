// Lists what makes a page hard to use on a phone: small text, small touch targets, and sideways scrolling.
() => {
  const faults = new Set();
  const named = (element) => `${element.localName}.${element.className} "${element.textContent.trim().slice(0, 30)}"`;
  for (const details of document.querySelectorAll("details:not(.editor)")) details.open = true;
  if (document.documentElement.scrollWidth > 360) faults.add("the page scrolls sideways");
  for (const element of document.querySelectorAll("body *:not(svg *)")) {
    if (!element.checkVisibility()) continue;
    const style = getComputedStyle(element);
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (hasText && parseFloat(style.fontSize) < 14) faults.add(`small text: ${named(element)}`);
    const scrolls = style.overflowX === "auto" && element.scrollWidth > element.clientWidth + 1;
    if (scrolls && !element.matches(".raw, :has(.raw)")) faults.add(`scrolls sideways: ${named(element)}`);
    if (element.matches("a, button, summary, input, select, textarea")) {
      const { width, height } = (element.closest("label") ?? element).getBoundingClientRect();
      if (Math.min(width, height) < 43.5) faults.add(`small target: ${named(element)}`);
    }
  }
  return [...faults];
}
