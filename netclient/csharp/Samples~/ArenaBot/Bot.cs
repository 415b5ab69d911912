using System;
using Kagami;

namespace Arena
{
    /// <summary>Runs for the crown, carries it home, and shoots at the nearest enemy on the way.</summary>
    internal sealed class Bot
    {
        private readonly NetworkClient client;

        public Bot(NetworkClient client) => this.client = client;

        public PlayerInput Controls(Player me)
        {
            // Weaving dodges shots, and slides the bot round a rock that it meets head on.
            double heading = Bearing(me, Goal(me)) + 0.6 * Math.Sin(2 * client.ServerTime.TotalSeconds);
            Player? enemy = NearestEnemy(me);
            return new PlayerInput
            {
                X = (float)Math.Cos(heading),
                Y = (float)Math.Sin(heading),
                Aim = (float)(enemy == null ? heading : Bearing(me, enemy.Interpolated.Position)), // the server judges a shot by what was drawn
                Fire = enemy != null,
            };
        }

        private static double Bearing(Player from, Vec3 to) => Math.Atan2(to.Y - from.Position.Y, to.X - from.Position.X);

        private Vec3 Goal(Player me)
        {
            foreach (Crown crown in client.Objects<Crown>())
            {
                if (crown.Carrier != me)
                {
                    return crown.Position;
                }
            }
            return Rules.Home(me.Team);
        }

        private Player? NearestEnemy(Player me)
        {
            Player? nearest = null;
            double least = Rules.Sight;
            foreach (Player other in client.Objects<Player>())
            {
                double distance = (other.Position - me.Position).Length;
                if (other.Team != me.Team && other.Health > 0 && distance < least)
                {
                    (nearest, least) = (other, distance);
                }
            }
            return nearest;
        }
    }
}
