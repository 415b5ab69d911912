// Draws one state of the world on a canvas.

const padding = 16;
export const flashMs = 900;

// The golden angle keeps neighbours apart, however many zones there are.
export function colourOf(state, zone, alpha = 1) {
  return `hsl(${(200 + 137.5 * state.areas.indexOf(zone)) % 360} 75% 62% / ${alpha})`;
}

// positionOf gives an object's place between two states, and flashes are the recent crossings.
export function draw(canvas, state, positionOf, flashes, now) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const { columns, rows, side } = state.map;
  const cell = Math.max(1, Math.min((width - 2 * padding) / columns, (height - 2 * padding) / rows));
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate((width - cell * columns) / 2, (height - cell * rows) / 2);

  state.areas.forEach((name, i) => drawArea(pen, state, name, (i % columns) * cell, Math.floor(i / columns) * cell, cell));
  const unit = Math.min(1.3, Math.max(0.4, cell / 350));
  const outline = (object, grow) => {
    const { x, z } = positionOf(object);
    const [left, top, r] = [(x * cell) / side, (z * cell) / side, (2.5 + 1.1 * Math.sqrt(object.crates ?? 0) + grow) * unit];
    pen.beginPath();
    if (object.kind === "caravan") pen.rect(left - r, top - r, 2 * r, 2 * r);
    else pen.arc(left, top, r, 0, 2 * Math.PI);
  };
  const rings = new Map(); // near a corner, several zones have a ghost of one object
  pen.lineWidth = 1.2;
  for (const zone of state.zones) {
    pen.fillStyle = colourOf(state, zone.name);
    pen.strokeStyle = colourOf(state, zone.name, 0.85);
    for (const object of zone.objects) {
      outline(object, 0);
      pen.fill();
    }
    for (const ghost of zone.ghosts) {
      rings.set(ghost.id, (rings.get(ghost.id) ?? 0) + 1);
      outline(state.byId.get(ghost.id) ?? ghost, 2.5 * rings.get(ghost.id));
      pen.stroke();
    }
  }
  pen.lineWidth = 2;
  for (const { id, at } of flashes) {
    const age = Math.max(0, now - at) / flashMs;
    if (age < 1 && state.byId.has(id)) {
      pen.strokeStyle = `rgb(255 255 255 / ${1 - age})`;
      outline(state.byId.get(id), 4 + 16 * age);
      pen.stroke();
    }
  }
}

function drawArea(pen, state, name, x, y, cell) {
  const zone = state.zones.find((z) => z.name === name);
  pen.fillStyle = zone ? colourOf(state, name, 0.09) : "rgb(255 70 70 / 0.2)";
  pen.fillRect(x, y, cell, cell);
  pen.strokeStyle = "#3a4455";
  pen.strokeRect(x, y, cell, cell);
  pen.font = "13px system-ui, sans-serif";
  pen.fillStyle = zone ? colourOf(state, name) : "#ff8a8a";
  pen.fillText(`${name} · ${zone ? `process ${zone.process}` : "no process runs it"}`, x + 8, y + 19, cell - 16);
}
