// Draws plotly.js charts in the page's colors. Only its SVG traces are used, because the others
// need `eval`, which the content security policy forbids.

export function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A color between two others, in a form that plotly.js reads. */
export function mixed(color, other, share) {
  const [one, two] = [color, other].map((each) => {
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.fillStyle = each; // A canvas turns any CSS color into the form #rrggbb.
    return canvas.fillStyle.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  });
  return `rgb(${one.map((value, at) => Math.round(share * value + (1 - share) * two[at]))})`;
}

/** Escape a text, since plotly.js reads tags and entities in every text that it is given. */
export function asText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function axis(title, more = {}) {
  const line = themed("line");
  const style = { gridcolor: line, zerolinecolor: line, fixedrange: true, automargin: true, ticklabelstandoff: 6 };
  return { title: { text: title, standoff: 8, font: { size: 12 } }, rangemode: "tozero", ...style, ...more };
}

/** Draw or redraw. `events` are bound at the first drawing. */
export async function plot(element, traces, layout, events = {}) {
  const isNew = !element.data;
  const font = { family: getComputedStyle(element).fontFamily, size: 12, color: themed("muted") };
  const common = {
    font,
    showlegend: false,
    dragmode: false,
    margin: { t: 8, r: 8, b: 8, l: 8 },
    paper_bgcolor: themed("surface"),
    plot_bgcolor: themed("surface"),
    hoverlabel: { align: "left", bgcolor: themed("ink"), bordercolor: themed("ink"), font: { ...font, color: themed("surface") } },
  };
  await Plotly.react(element, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true });
  if (isNew) for (const [name, handler] of Object.entries(events)) element.on(name, handler);
}
