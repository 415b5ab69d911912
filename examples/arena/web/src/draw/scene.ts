// One picture of all that the client holds.
import { clamp, type Point } from "../field";
import { Base, Crown, Pickup, Player, Shot } from "../game.gen";
import type { Session } from "../session";
import { aimCamera, camera, canvas } from "./camera";
import { drawEffects } from "./effects";
import { colourOf, contextOf, gold, ink, origin, paint } from "./paint";
import { drawArrow, drawBase, drawCrown, drawGhost, drawPickup, drawPlayer, drawShot } from "./sprites";
import { bounds, drawTerrain } from "./terrain";

const maxNamed = 40; // in a larger crowd, only the player has a name and a health bar
const ghostFrom = 1.2; // units: further than the server is behind on a good link

const g = contextOf(canvas);

function at({ x, y }: Point, sprite: () => void): void {
  g.save();
  g.translate(x, y);
  sprite();
  g.restore();
}

/** Clears the screen, and returns its pixels a unit. */
function begin(centre: Point): number {
  aimCamera(centre);
  const dots = Math.min(devicePixelRatio, 2);
  const [width, height] = [Math.round(canvas.clientWidth * dots), Math.round(canvas.clientHeight * dots)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  g.resetTransform();
  g.clearRect(0, 0, width, height);
  const detail = camera.zoom * dots;
  g.setTransform(detail, 0, 0, detail, width / 2 - camera.x * detail, height / 2 - camera.y * detail);
  g.lineCap = g.lineJoin = "round";
  return detail;
}

/** Covers what has spilled over the field's edge. */
function drawFrame(): void {
  g.beginPath();
  g.rect(-1000, -1000, 2000, 2000);
  g.roundRect(...bounds, 0.7);
  g.fillStyle = ink;
  g.fill("evenodd");
  g.beginPath();
  g.roundRect(...bounds, 0.7);
  paint(g, { stroke: "#2d3a58" });
}

function pointAt(goal: Point, colour: string): void {
  const [dx, dy] = [goal.x - camera.x, goal.y - camera.y];
  if (Math.abs(dx) <= camera.halfWidth + 1 && Math.abs(dy) <= camera.halfHeight + 1) return;
  const edge = { x: camera.x + clamp(dx, camera.halfWidth - 1), y: camera.y + clamp(dy, camera.halfHeight - 1) };
  at(edge, () => drawArrow(g, colour, Math.atan2(goal.y - edge.y, goal.x - edge.x)));
}

export function draw(session: Session | undefined): void {
  const now = performance.now() / 1000;
  const me = session?.me;
  if (!session || !me) {
    drawTerrain(g, begin(origin), [], now);
    drawFrame();
    return;
  }
  // The server's ticks and the screen's frames do not line up, which `interpolated` hides.
  const { client } = session;
  const living = client.objects(Player).filter((p) => p.health > 0);
  const poses = new Map(living.map((p) => [p, client.interpolated(p)]));
  const placesOf = (wanted: (p: Player) => boolean) => [...poses].flatMap(([p, to]) => (wanted(p) ? to.position : []));
  const home = client.objects(Base).find((base) => base.team === me.team)?.position;

  const lookouts = placesOf((p) => p.team === me.team).concat(home ?? []);
  drawTerrain(g, begin(client.interpolated(me).position), lookouts, now);
  for (const base of client.objects(Base)) at(base.position, () => drawBase(g, base.team, now));
  for (const pickup of client.objects(Pickup)) at(pickup.position, () => drawPickup(g, pickup.heals, now));
  for (const shot of client.objects(Shot)) {
    if (!session.drawsItself(shot)) at(client.interpolated(shot).position, () => drawShot(g, shot.team, shot.yaw));
  }
  for (const shot of session.ownShots.fly(placesOf((p) => p.team !== me.team))) {
    at(shot.at, () => drawShot(g, shot.team, shot.yaw));
  }
  drawFrame();
  for (const [p, { position, yaw }] of poses) {
    if (p !== me) at(position, () => drawPlayer(g, p, yaw, false, poses.size <= maxNamed));
  }
  const mine = poses.get(me);
  const ghost = client.latest(me).position;
  const apart = mine ? Math.hypot(ghost.x - mine.position.x, ghost.y - mine.position.y) : 0;
  if (session.predicts && apart > ghostFrom) at(ghost, () => drawGhost(g));
  if (mine) at(mine.position, () => drawPlayer(g, me, mine.yaw, true, true));
  drawEffects(g, (p) => poses.get(p)?.position);

  for (const crown of client.objects(Crown)) {
    // The player is drawn ahead of the server, and so is a crown that it carries.
    const carried = crown.carrier === me.netId && mine;
    const { position } = carried || client.interpolated(crown);
    at(position, () => drawCrown(g, crown.team, now));
    if (carried && home) pointAt(home, colourOf(me.team));
    else pointAt(position, gold);
  }
}
