// A row's picture, which a click enlarges.

import { button, h } from "./dom.js";

const TINY_PIXELS = 128;
const LEAST_ZOOM = 2;

export function pictureView(src, alt) {
  const image = h("img", { alt, src });
  image.addEventListener("load", () => {
    image.classList.toggle("tiny", Math.max(image.naturalWidth, image.naturalHeight) <= TINY_PIXELS);
    image.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
  });
  const open = () => image.naturalWidth && enlarge(image);
  return button(".picture", image, open, { title: "Enlarge the picture" });
}

/** Fill the window with the picture. A click on it then zooms in on that spot, and out again. */
function enlarge(original) {
  const image = original.cloneNode();
  const frame = h("div", { tabindex: 0, role: "group", "aria-label": "The enlarged picture" }, image);
  const zoom = button("", "Zoom in", () => toggleZoom(0.5, 0.5));
  const viewer = h(
    "dialog.viewer",
    { "aria-label": original.alt, onclose: () => viewer.remove() },
    frame,
    h("p.actions", zoom, button("", "Close", () => viewer.close())),
  );

  /** `x` and `y` give the spot to bring to the middle, as shares of the width and the height. */
  function toggleZoom(x, y) {
    const width = Math.max(original.naturalWidth, LEAST_ZOOM * image.width);
    const isZoomed = frame.classList.toggle("zoomed");
    image.style.width = isZoomed ? `${width}px` : "";
    zoom.textContent = isZoomed ? "Zoom out" : "Zoom in";
    frame.scrollTo(x * image.width - frame.clientWidth / 2, y * image.height - frame.clientHeight / 2);
  }

  frame.addEventListener("click", (event) => {
    if (event.target === image) toggleZoom(event.offsetX / image.width, event.offsetY / image.height);
    else viewer.close();
  });
  document.body.append(viewer);
  viewer.showModal();
}
