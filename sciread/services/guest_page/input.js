// The keyboard, clipboard, mouse and touch of a web page, turned into what the app reads from a terminal.
//
// Every listener here captures, so that it comes before those of the terminal in textual.js.
"use strict";

const SHORTCUTS = { f: "\x06", a: "\x1b[97;9u", z: "\x1b[122;9u" }; // The app's ctrl+f, super+a and super+z.
const REPEATABLE = /^(Arrow.*|Page.*|Backspace|[jkJK ])$/; // Held, these only move.
const EDITING = /^(Arrow(Left|Right)|Home|End|Backspace|Delete)$/;
const PAUSE_MS = 700;
const DOUBLE_CLICK_MS = 300;
const DOUBLE_TAP_MS = 250;
const SLIP_PIXELS = 10;
const LINES_A_NOTCH = 3;
const [LEFT, REPEAT, DRAG, WHEEL_UP, WHEEL_DOWN] = [0, 8, 32, 64, 65]; // As a terminal reports the mouse.

window.addEventListener("terminal", () => {
  const { link } = window;
  const terminal = document.getElementById("terminal");
  const textarea = terminal.querySelector("textarea");

  function listen(target, names, handle) {
    for (const name of names.split(" ")) target.addEventListener(name, handle, { capture: true, passive: false });
  }

  function take(event) {
    event.preventDefault();
    event.stopPropagation();
  }

  // The keyboard

  let droppedAt = -Infinity;

  listen(window, "keydown", (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (/^F([2-9]|1\d)$/.test(event.key) || (isShortcut && !(link.app.typing && EDITING.test(event.key)))) {
      // On a keyboard without Latin letters, shortcuts go by the key's place.
      const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
      const keys = isShortcut && !event.shiftKey && !event.altKey && SHORTCUTS[letter.toLowerCase()];
      event.stopPropagation(); // The others are the browser's: reload, zoom, copy and paste.
      if (keys) event.preventDefault();
      if (keys && !event.repeat) link.type(keys);
    } else if (link.state !== "open" || event.timeStamp - droppedAt < PAUSE_MS) {
      // The rest of a word that was begun in a stall must not be read as answers.
      if (link.state !== "opening") droppedAt = event.timeStamp;
      if (event.target === textarea) take(event);
    } else if (event.key === "Enter" && event.shiftKey && link.app.typing) {
      take(event); // A comment is one line, and whoever wants a second has not finished.
      link.type(" ");
    } else if (event.repeat && !REPEATABLE.test(event.key) && !(link.app.typing && event.key !== "Enter")) {
      take(event);
    }
  });

  listen(window, "copy cut", (event) => {
    if (link.state !== "open" || !link.app.selection) return;
    take(event);
    event.clipboardData.setData("text/plain", link.app.selection);
    if (event.type === "cut" && link.app.cuts) link.type("\x7f");
  });
  // Safari offers to copy only what it sees selected, unless this is prevented.
  listen(window, "beforecopy beforecut", (event) => link.app.selection && event.preventDefault());

  listen(window, "paste", (event) => {
    take(event);
    const text = event.clipboardData.getData("text/plain").replace(/\p{Cc}+/gu, " ");
    link.type(`\x1b[200~${text.slice(0, 20000)}\x1b[201~`);
  });

  // Keys go to the app with no click needed. A tablet shows its keyboard only while there is a line to type in.
  function focus() {
    const mode = link.app.typing ? "text" : "none";
    if (textarea.inputMode !== mode) {
      textarea.inputMode = mode;
      textarea.blur();
    }
    if (link.state === "open") textarea.focus({ preventScroll: true });
  }
  link.addEventListener("change", focus);
  window.addEventListener("focus", focus);

  window.visualViewport.addEventListener("resize", () => {
    const { height, scale } = window.visualViewport; // Safari lays its keyboard over the page.
    terminal.style.height = `${height * scale}px`;
    if (scale === 1) window.scrollTo(0, 0);
    window.onresize();
  });

  // The mouse and touch

  const screenBox = () => terminal.querySelector(".xterm-screen").getBoundingClientRect();
  const rowHeight = () => screenBox().height / link.size.height;

  function report(button, point, isRelease = false) {
    const box = screenBox();
    const cell = (at, start, size, cells) => Math.min(Math.max(Math.ceil(((at - start) / size) * cells), 1), cells);
    const column = cell(point.clientX, box.left, box.width, link.size.width);
    const row = cell(point.clientY, box.top, box.height, link.size.height);
    link.type(`\x1b[<${button};${column};${row}${isRelease ? "m" : "M"}`);
  }

  let unscrolled = 0;

  function scroll(pixels, point) {
    const notch = LINES_A_NOTCH * rowHeight();
    for (unscrolled += pixels; Math.abs(unscrolled) >= notch; unscrolled -= Math.sign(unscrolled) * notch) {
      report(unscrolled < 0 ? WHEEL_UP : WHEEL_DOWN, point);
    }
  }

  listen(terminal, "wheel", (event) => {
    event.stopPropagation();
    if (event.ctrlKey) return; // That zooms.
    event.preventDefault();
    scroll(event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : rowHeight()), event);
  });

  let press = null;
  let pressedAt = -Infinity;

  listen(terminal, "mousedown", (event) => {
    take(event);
    focus();
    if (event.button !== 0) return;
    press = event.detail > 1 && event.timeStamp - pressedAt < DOUBLE_CLICK_MS ? REPEAT : LEFT;
    pressedAt = event.timeStamp;
    report(press, event);
  });
  listen(window, "mousemove mouseup", (event) => {
    if (press !== null || terminal.contains(event.target)) event.stopPropagation();
    if (press === null) return;
    const isOver = event.type === "mouseup" || !event.buttons;
    report(isOver ? press : DRAG, event, isOver);
    if (isOver) press = null;
  });

  // One finger taps, scrolls up and down, or selects if it sets off sideways. Two are the browser's, to zoom.
  let touch = null;
  let lastTap = { timeStamp: -Infinity };

  listen(terminal, "touchstart", (event) => {
    event.stopPropagation();
    const { clientX, clientY } = event.touches[0];
    touch = event.touches.length === 1 ? { start: { clientX, clientY }, y: clientY, gesture: "tap" } : null;
    unscrolled = 0;
  });
  listen(terminal, "touchmove", (event) => {
    event.stopPropagation();
    if (!touch) return;
    event.preventDefault();
    const point = event.touches[0];
    const [across, down] = [point.clientX - touch.start.clientX, point.clientY - touch.start.clientY];
    if (touch.gesture === "tap" && Math.hypot(across, down) > SLIP_PIXELS) {
      touch.gesture = Math.abs(across) > 2 * Math.abs(down) ? "select" : "scroll";
      if (touch.gesture === "select") report(LEFT, touch.start);
    }
    if (touch.gesture === "select") report(DRAG, point);
    if (touch.gesture === "scroll") {
      scroll(touch.y - point.clientY, touch.start);
      touch.y = point.clientY;
    }
  });
  listen(terminal, "touchend", (event) => {
    if (!touch) return;
    take(event); // Or the browser would follow a tap with a click.
    if (touch.gesture === "select") report(LEFT, event.changedTouches[0], true);
    if (touch.gesture === "tap") {
      const { clientX, clientY } = touch.start;
      const isNear = Math.hypot(clientX - lastTap.clientX, clientY - lastTap.clientY) < 2 * SLIP_PIXELS;
      const button = isNear && event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS ? REPEAT : LEFT;
      lastTap = { clientX, clientY, timeStamp: event.timeStamp };
      report(button, touch.start);
      report(button, touch.start, true);
    }
    if (link.app.typing) textarea.blur(); // Safari raises its keyboard only for a focus that a touch gave.
    touch = null;
    focus();
  });
});
