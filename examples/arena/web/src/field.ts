// The map's geometry, as in game/field.go.
import figures from "./figures.gen.json";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export const clamp = (value: number, limit: number): number => Math.min(Math.max(value, -limit), limit);

export const ahead = (from: Point, angle: number, distance: number): Point => ({
  x: from.x + distance * Math.cos(angle),
  y: from.y + distance * Math.sin(angle),
});

/** Whether the line between two points comes within `radius` of `centre`. */
export function passes(from: Point, to: Point, centre: Point, radius: number): boolean {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const along = ((centre.x - from.x) * dx + (centre.y - from.y) * dy) / Math.max(dx * dx + dy * dy, 1e-9);
  const share = Math.min(Math.max(along, 0), 1);
  return Math.hypot(from.x + dx * share - centre.x, from.y + dy * share - centre.y) <= radius;
}

/** Whether a rock or the field's edge stops what flies between two points. */
export const blocked = (from: Point, to: Point): boolean =>
  Math.abs(to.x) > figures.halfWidth ||
  Math.abs(to.y) > figures.halfHeight ||
  figures.rocks.some((rock) => passes(from, to, rock, rock.radius));

/** The nearest place where a player fits: on the field and off the rocks. */
export function confine({ x, y }: Point): Point {
  const { halfWidth, halfHeight, playerRadius, rocks } = figures;
  for (const rock of rocks) {
    const [dx, dy, room] = [x - rock.x, y - rock.y, rock.radius + playerRadius];
    const distance = Math.hypot(dx, dy);
    if (distance > 0 && distance < room) [x, y] = [rock.x + (dx * room) / distance, rock.y + (dy * room) / distance];
  }
  return { x: clamp(x, halfWidth - playerRadius), y: clamp(y, halfHeight - playerRadius) };
}
