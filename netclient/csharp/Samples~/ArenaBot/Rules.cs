using System;
using System.Linq;
using Kagami;

namespace Arena
{
    /// <summary>What a client has to know of examples/arena/game to predict: change both together.</summary>
    internal static class Rules
    {
        public const int Blue = 1;
        public const double Sight = 11;

        private const double HalfWidth = 32, HalfHeight = 17, PlayerRadius = 0.8;
        private const int ReloadTicks = 11, RapidReloadTicks = 4;

        private static readonly (double X, double Y, double Radius)[] BlueRocks =
        {
            (-5.5, -4, 1.6), (-3, 8.5, 2), (-13, 3, 2.3), (-13, -10.5, 1.7), (-21, -4.5, 1.3), (-22, 10, 1.9),
        };

        private static readonly (double X, double Y, double Radius)[] Rocks =
            BlueRocks.Concat(BlueRocks.Select(rock => (-rock.X, -rock.Y, rock.Radius))).ToArray();

        public static Vec3 Home(int team) => new Vec3((team == Blue ? -1 : 1) * (HalfWidth - 4.5), 0, 0);

        /// <summary>Plays one tick of a player.</summary>
        public static void Step(Player player, PlayerInput input, double seconds)
        {
            player.Reload = Math.Max(player.Reload - 1, 0);
            if (player.Speed == 0)
            {
                return;
            }
            var way = new Vec3(input.X, input.Y, 0);
            player.Position = Confine(player.Position + way * (player.Speed * seconds / Math.Max(way.Length, 1)));
            player.Yaw = Math.Clamp(input.Aim, -2 * Math.PI, 2 * Math.PI);
            if (input.Fire && player.Reload == 0)
            {
                player.Shots++;
                player.Reload = player.Rapid > 0 ? RapidReloadTicks : ReloadTicks;
                player.Rapid = Math.Max(player.Rapid - 1, 0);
            }
        }

        /// <summary>Returns the nearest place where a player fits: on the field and off the rocks.</summary>
        private static Vec3 Confine(Vec3 place)
        {
            var (x, y) = (place.X, place.Y);
            foreach (var rock in Rocks)
            {
                double dx = x - rock.X, dy = y - rock.Y, room = rock.Radius + PlayerRadius, squared = dx * dx + dy * dy;
                if (squared > 0 && squared < room * room)
                {
                    double push = room / Math.Sqrt(squared);
                    (x, y) = (rock.X + dx * push, rock.Y + dy * push);
                }
            }
            const double MostX = HalfWidth - PlayerRadius, MostY = HalfHeight - PlayerRadius;
            return new Vec3(Math.Clamp(x, -MostX, MostX), Math.Clamp(y, -MostY, MostY), 0);
        }
    }
}
