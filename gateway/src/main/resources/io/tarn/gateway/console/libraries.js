// The WebJars that index.html loads. SHA-256 is among them because browsers withhold their own over plain HTTP.

export const { render } = preact;
export const { useEffect, useLayoutEffect, useRef, useState } = preactHooks;
export const html = htm.bind(preact.h);
export const { sha256, uPlot } = window;
