// Paints the field, in the game's units. The fog here is only a picture of the server's rule:
// what lies under it is not in `sprites` at all.
"use strict";

const TAU = 2 * Math.PI;
const GOLD = "#ffd166", INK = "#090d17", TEAM = [GOLD, "#56c2ff", "#ff6f7d"];
const FOG_DETAIL = 7; // pixels a unit: few, so that its edges come out soft

const canvas = document.getElementById("field");
const screen2d = canvas.getContext("2d");
const [ground, rocks, clouds, fog] = [0, 1, 2, 3].map(() => document.createElement("canvas").getContext("2d"));
let field, zoom; // the map, and CSS pixels a unit
let sparks = [], popups = [];

function toScreen({ X, Y }) {
  const box = canvas.getBoundingClientRect();
  return { x: box.x + box.width / 2 + X * zoom, y: box.y + box.height / 2 + Y * zoom };
}

// resize clears a canvas, and puts the origin in its middle.
function resize(g, width, height, scale) {
  Object.assign(g.canvas, { width: Math.max(width, 1), height: Math.max(height, 1) });
  g.setTransform(scale, 0, 0, scale, g.canvas.width / 2, g.canvas.height / 2);
  g.lineCap = g.lineJoin = "round";
}

function setField(given) {
  field = given;
  resize(fog, 2 * field.HalfWidth * FOG_DETAIL, 2 * field.HalfHeight * FOG_DETAIL, FOG_DETAIL);
  resize(clouds, 2 * fog.canvas.width, 2 * fog.canvas.height, FOG_DETAIL);
  paintClouds(clouds);
  const fit = () => {
    const { clientWidth: width, clientHeight: height } = canvas, dots = devicePixelRatio;
    zoom = Math.max(1, Math.min((width - 32) / 2 / field.HalfWidth, (height - 12) / 2 / field.HalfHeight));
    for (const g of [screen2d, ground, rocks]) resize(g, width * dots, height * dots, zoom * dots);
    document.body.style.setProperty("--half-width", `${field.HalfWidth * zoom}px`);
    paintGround(ground);
    paintRocks(rocks);
    draw([]);
  };
  addEventListener("resize", fit);
  fit();
}

function paint(g, fill, stroke, width) {
  if (fill) { g.fillStyle = fill; g.fill(); }
  if (stroke) { g.strokeStyle = stroke; g.lineWidth = width; g.stroke(); }
}

function disc(g, x, y, radius, ...style) {
  g.beginPath();
  g.arc(x, y, radius, 0, TAU);
  paint(g, ...style);
}

function path(g, points, ...style) {
  g.beginPath();
  for (const [x, y] of points) g.lineTo(x, y);
  paint(g, ...style);
}

function fade(g, x, y, from, to, colour, alpha) {
  const gradient = g.createRadialGradient(x, y, from, x, y, to);
  gradient.addColorStop(0, colour + alpha);
  gradient.addColorStop(1, colour + "00");
  return gradient;
}

const glow = (g, x, y, radius, colour, alpha) => disc(g, x, y, radius, fade(g, x, y, 0, radius, colour, alpha));
const bounds = () => [-field.HalfWidth, -field.HalfHeight, 2 * field.HalfWidth, 2 * field.HalfHeight];

function label(g, text, x, y, colour) {
  g.save();
  g.translate(x, y);
  g.scale(1 / zoom, 1 / zoom);
  Object.assign(g, { font: "600 11px system-ui, sans-serif", textAlign: "center", fillStyle: colour, strokeStyle: INK + "cc", lineWidth: 3 });
  g.strokeText(text, 0, 0);
  g.fillText(text, 0, 0);
  g.restore();
}

function paintGround(g) {
  const { HalfWidth: w, HalfHeight: h } = field;
  for (let x = -w; x < w; x += 2) {
    for (let y = -h; y < h; y += 2) {
      g.fillStyle = (x + w + y + h) % 4 ? "#2f5560" : "#325a65";
      g.fillRect(x, y, 2.05, 2.05);
    }
  }
  path(g, [[0, -h], [0, -3]], null, "#ffffff1c", 0.12);
  path(g, [[0, h], [0, 3]], null, "#ffffff1c", 0.12);
  disc(g, 0, 0, 3, GOLD + "14", GOLD + "55", 0.12);
}

function paintRocks(g) {
  for (const { X, Y, Radius } of field.Rocks) {
    const ring = (size, shift) => Array.from({ length: 10 }, (_, i) =>
      [X + shift + size * Math.cos(X + i * TAU / 9), Y + shift + size * Math.sin(X + i * TAU / 9)]);
    const foot = ring(Radius * 1.03, 0), top = ring(Radius * 0.6, -0.12 * Radius);
    path(g, ring(Radius * 1.06, 0.2), "#00000040");
    for (let i = 0; i < 9; i++) {
      const shade = `hsl(222 20% ${27 - 9 * Math.cos(X + (i + 0.5) * TAU / 9 - TAU / 8)}%)`;
      path(g, [foot[i], foot[i + 1], top[i + 1], top[i]], shade, shade, 0.04);
    }
    path(g, top, "hsl(222 18% 41%)");
  }
  // A frame with round corners, over the edges of the ground and the fog.
  g.beginPath();
  g.rect(-1000, -1000, 2000, 2000);
  g.roundRect(...bounds(), 0.7);
  g.fillStyle = INK;
  g.fill("evenodd");
  g.beginPath();
  g.roundRect(...bounds(), 0.7);
  paint(g, null, "#2d3a58", 0.1);
}

function paintClouds(g) {
  const [x, y, width, height] = bounds().map(n => 2 * n);
  g.fillStyle = "#0b1020e0";
  g.fillRect(x, y, width, height);
  for (let i = 0; i < 170; i++) glow(g, x + Math.random() * width, y + Math.random() * height, 3 + i % 7, "#7484b8", "1c");
}

// paintFog fills the field with drifting cloud, and cuts out what each look-out sees.
function paintFog(g, lookouts, now) {
  g.globalCompositeOperation = "copy";
  const [x, y, width, height] = bounds().map(n => 2 * n);
  g.drawImage(clouds.canvas, x + 24 * Math.sin(now / 40), y + 12 * Math.cos(now / 40), width, height);
  g.globalCompositeOperation = "destination-out";
  for (const { X, Y } of lookouts) {
    g.save();
    for (const rock of field.Rocks) {
      const distance = Math.hypot(rock.X - X, rock.Y - Y);
      if (distance > field.Sight + rock.Radius || distance <= rock.Radius) continue;
      const towards = Math.atan2(rock.Y - Y, rock.X - X), half = Math.asin(rock.Radius / distance);
      const near = distance * Math.cos(half), far = 4 * field.Sight;
      g.beginPath();
      for (const [side, reach] of [[-1, near], [-1, far], [0, far], [1, far], [1, near]]) {
        g.lineTo(X + reach * Math.cos(towards + side * half), Y + reach * Math.sin(towards + side * half));
      }
      g.rect(...bounds());
      g.clip("evenodd"); // all but the rock's shadow
    }
    disc(g, X, Y, field.Sight + 0.6, fade(g, X, Y, field.Sight - 3, field.Sight + 0.6, "#000000", "ff"));
    g.restore();
  }
}

// Each painter draws about the origin. They are listed from the bottom up.
const painters = {
  base(g, { Team }, now) {
    glow(g, 0, 0, field.BaseRadius * 1.7, TEAM[Team], "44");
    disc(g, 0, 0, field.BaseRadius, TEAM[Team] + "1c", TEAM[Team], 0.12);
    g.rotate(now / 4);
    g.setLineDash([0.7, 0.7]);
    disc(g, 0, 0, field.BaseRadius * 0.74, null, TEAM[Team] + "77", 0.12);
  },
  heal(g, _, now) {
    token(g, "#6ee7a0", now, [[-0.35, 0], [0.35, 0]], [[0, -0.35], [0, 0.35]]);
  },
  rapid(g, _, now) {
    token(g, "#c9a2ff", now, ...[-0.32, 0.08].map(x => [[x, -0.28], [x + 0.28, 0], [x, 0.28]]));
  },
  shot(g, { Team, Yaw }) {
    g.rotate(Yaw);
    glow(g, 0, 0, 0.9, TEAM[Team], "88");
    path(g, [[0, -0.2], [-1.8, 0], [0, 0.2]], TEAM[Team] + "cc");
    disc(g, 0, 0, 0.2, "#fff");
  },
  player(g, p, _, me) {
    if (p.Health === 0) return;
    const r = field.PlayerRadius, colour = TEAM[p.Team];
    disc(g, 0.12, 0.18, r * 1.1, "#00000050");
    if (p === me) disc(g, 0, 0, r + 0.3, null, "#ffffffcc", 0.09);
    const barrel = [[0, 0], [1.55 * r * Math.cos(p.Yaw), 1.55 * r * Math.sin(p.Yaw)]];
    path(g, barrel, null, INK, 0.58);
    path(g, barrel, null, "#e6ecf8", 0.36);
    disc(g, 0, 0, r, colour, INK, 0.11);
    disc(g, 0.25 * Math.cos(p.Yaw), 0.25 * Math.sin(p.Yaw), r * 0.42, "#ffffffdd");
    path(g, [[-r, r + 0.65], [r, r + 0.65]], null, INK + "cc", 0.34);
    path(g, [[-r, r + 0.65], [r * (2 * p.Health / field.MaxHealth - 1), r + 0.65]], null, p.Health > 30 ? "#6ee7a0" : GOLD, 0.18);
    label(g, p.Name, 0, r + 0.85 + 11 / zoom, p === me ? "#fff" : colour);
  },
  crown(g, { Team }, now) {
    const pulse = now % 1.4 / 1.4;
    g.globalAlpha = 1 - pulse;
    disc(g, 0, 0, 1 + 2 * pulse, null, TEAM[Team], 0.1);
    g.globalAlpha = 1;
    g.translate(0, Team ? -1.45 : 0.12 * Math.sin(3 * now));
    glow(g, 0, 0, 2.2, GOLD, "66");
    path(g, [[-0.7, 0.55], [-0.9, -0.45], [-0.38, 0], [0, -0.7], [0.38, 0], [0.9, -0.45], [0.7, 0.55], [-0.7, 0.55]], GOLD, "#7a5200", 0.09);
    disc(g, 0, 0.2, 0.14, "#e5484d");
  },
};

function token(g, colour, now, ...strokes) {
  glow(g, 0, 0, 1.6 + 0.2 * Math.sin(4 * now), colour, "66");
  disc(g, 0, 0, 0.72, "#111726", colour, 0.09);
  for (const points of strokes) path(g, points, null, colour, 0.17);
}

function burst(x, y, team, fatal) {
  const born = performance.now() / 1000;
  for (let i = 0; i < (fatal ? 36 : 8) && sparks.length < 600; i++) {
    const angle = Math.random() * TAU, reach = (0.3 + Math.random()) * (fatal ? 3 : 1.2);
    sparks.push({ x, y, dx: reach * Math.cos(angle), dy: reach * Math.sin(angle), born, colour: i % 3 ? TEAM[team] : "#fff" });
  }
}

function healthChanged(id, by) {
  if (popups.length < 100 && by < field.MaxHealth) popups.push({ id, by, born: performance.now() / 1000 });
}

function paintEffects(g, sprites, now) {
  const life = 0.6, young = effect => now - effect.born < life;
  [sparks, popups] = [sparks.filter(young), popups.filter(young)];
  for (const { x, y, dx, dy, born, colour } of sparks) {
    const left = 1 - (now - born) / life, out = 1 - left ** 3;
    disc(g, x + dx * out, y + dy * out, 0.18 * left, colour);
  }
  for (const { id, by, born } of popups) {
    const p = sprites.find(s => s.ID === id);
    if (p) label(g, by > 0 ? `+${by}` : by, p.X + 1.5, p.Y - 0.8 - 2 * (now - born), by > 0 ? "#6ee7a0" : "#fff");
  }
}

function draw(sprites, me) {
  const g = screen2d, now = performance.now() / 1000;
  const layer = ({ canvas: image }) => {
    g.save();
    g.resetTransform();
    g.drawImage(image, 0, 0);
    g.restore();
  };
  paintFog(fog, sprites.filter(s => s.Team === me.Team && (s.Kind === "base" || s.Health > 0)), now);
  layer(ground);
  g.drawImage(fog.canvas, ...bounds());
  layer(rocks);
  g.save();
  g.beginPath();
  g.rect(...bounds());
  g.clip();
  for (const [kind, painter] of Object.entries(painters)) {
    for (const sprite of sprites.filter(s => s.Kind === kind)) {
      g.save();
      g.translate(sprite.X, sprite.Y);
      painter(g, sprite, now, me);
      g.restore();
    }
  }
  paintEffects(g, sprites, now);
  g.restore();
}
