// Every visible label that is cut off or lies on another.
() => {
  const faults = [];
  const boxes = [];
  const root = document.querySelector("dialog[open]") ?? document.getElementById("page");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const [owner, text] = [node.parentElement, node.data.trim()];
    if (!text || owner.tagName === "title" || !owner.checkVisibility()) continue;
    const range = document.createRange();
    range.selectNode(node);
    const svg = owner.closest("svg");
    const frame = (svg ?? owner.closest("td, th, li, label") ?? document.documentElement).getBoundingClientRect();
    const size = parseFloat(getComputedStyle(owner).fontSize) * (svg ? frame.width / svg.viewBox.baseVal.width : 1);
    if (text.includes("…")) faults.push(`shortened: ${text}`);
    if (size < 7.5) faults.push(`too small: ${text}`);
    for (const { left, right, top, bottom, width } of range.getClientRects()) {
      // A line's box is taller than its letters.
      const [above, below] = [(top + bottom) / 2 - 0.4 * size, (top + bottom) / 2 + 0.4 * size];
      const outside = left < frame.left - 1 || right > Math.min(frame.right, innerWidth) + 1;
      if (outside || (svg && (above < frame.top - 1 || below > frame.bottom + 1))) faults.push(`clipped: ${text}`);
      if (width && !owner.closest(".embedded fieldset")) boxes.push({ text, left, right, above, below });
    }
    for (const word of svg || owner.closest("details") ? [] : node.data.matchAll(/[\p{L}\p{M}]{2,25}/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getBoundingClientRect().height > 2.1 * size) faults.push(`broken: ${word[0]}`);
    }
  }
  boxes.sort((a, b) => a.above - b.above);
  boxes.forEach((one, at) => {
    for (const other of boxes.slice(at + 1)) {
      if (other.above >= one.below) break;
      if (Math.min(one.right, other.right) - Math.max(one.left, other.left) > 1) faults.push(`overlap: ${one.text} / ${other.text}`);
    }
  });
  for (const box of [document.documentElement, ...root.querySelectorAll(".scroll, nav ul")]) {
    if (box.scrollWidth > box.clientWidth + 1) faults.push(`scrolls sideways: ${box.ariaLabel ?? box.tagName}`);
  }
  return faults;
}
