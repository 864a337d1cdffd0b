// A live line chart of the last few minutes.

import { html, uPlot, useLayoutEffect, useRef, useState } from './libraries.js';
import { useEvent, useWidth } from './ui.js';

const HEIGHT = 150;
const LEAST_SPAN_SECONDS = 60;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

function spanOf(times = []) {
  const last = times.at(-1) ?? Date.now() / 1000;
  return [Math.min(times[0] ?? last, last - LEAST_SPAN_SECONDS), last];
}

/** `lines` maps each line's name to its field in the points, which also have `seconds`. */
export function Chart({ title, lines, points, format, top, steps }) {
  const holder = useRef();
  const plot = useRef();
  const width = useWidth(holder);
  const [theme, setTheme] = useState();
  const [pointed, setPointed] = useState(null);
  useEvent('theme', () => setTheme({}));

  useLayoutEffect(() => {
    const keys = [...holder.current.parentNode.querySelectorAll('.key')];
    // A canvas knows no CSS, so it takes its colours from elements.
    const { color, borderTopColor, fontFamily } = getComputedStyle(holder.current);
    const axis = { stroke: color, font: `11px ${fontFamily}`, ticks: { show: false } };
    plot.current = new uPlot({
      width, height: HEIGHT, padding: [8, 26, 0, 0], legend: { show: false },
      cursor: { y: false, drag: { x: false } }, hooks: { setCursor: [chart => setPointed(chart.cursor.idx)] },
      scales: {
        x: { time: false, range: ({ data: [times] }) => spanOf(times) },
        y: { range: (_, __, most) => [0, top ?? Math.max(most * 1.15, 1)] },
      },
      axes: [
        { ...axis, size: 24, space: 90, grid: { show: false }, incrs: [15, 30, 60, 120, 300],
          values: (_, ticks) => ticks.map(tick => CLOCK.format(tick * 1000)) },
        { ...axis, size: 72, space: 28, incrs: steps, grid: { stroke: borderTopColor, width: 1 },
          values: (_, ticks) => ticks.map(format) },
      ],
      series: [{}, ...keys.map(key => getComputedStyle(key).backgroundColor).map(stroke =>
        ({ stroke, width: 2, fill: stroke.replace(')', ', 0.1)'), points: { show: true, size: 4, fill: stroke } }))],
    }, [], holder.current);
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => setTheme({});
    return () => {
      scheme.onchange = null;
      plot.current.destroy();
    };
  }, [theme, width]);
  useLayoutEffect(() => {
    plot.current.setData(['seconds', ...Object.values(lines)].map(field => points.map(point => point[field])));
  }, [points, theme, width]);

  const point = points[pointed] ?? points.at(-1) ?? {};
  return html`
    <section class="card chart">
      <header><h2>${title}</h2>
        <div class="row">${Object.entries(lines).map(([name, field]) => html`<span><i class="key" />
          <span class="quiet">${name}</span> <b>
            ${typeof point[field] === 'number' ? format(point[field]) : '–'}</b></span>`)}
        </div></header>
      <div class="plot" ref=${holder} aria-hidden="true" />
    </section>`;
}
