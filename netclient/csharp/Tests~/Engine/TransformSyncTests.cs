using System;
using System.Linq;
using Kagami.Engine;
using Kagami.Tests.Ferries;

namespace Kagami.Tests.Engines
{
    internal static class TransformSyncTests
    {
        [Test]
        public static void AViewFollowsWhatIsDrawnAndAllocatesNothing()
        {
            using FerryGame game = new FerryGame("ferry", "sailor").Join();
            game.Until(() => game.Ferry.Writes > 10, "the ferry to move");
            NetworkPose drawn = game.Client.Objects<Ferry>().Single().Interpolated;
            Assert.Near(0, (game.Ferry.Position - new Vec3(drawn.Position.X, 0, -drawn.Position.Z)).Length, 1e-4);
            Assert.Near(-drawn.Rotation.Y, game.Ferry.Rotation.Y, 1e-4);

            var (ferry, sailor) = (game.Ferry, game.Sailor);
            void Walk()
            {
                sailor.Place(sailor.Position + new Vec3(1, 0, 0), Turn(sailor.Position.X));
                sailor.Update();
                ferry.Update();
            }
            Walk();
            Assert.Equal(0, Assert.Allocated(Walk));
        }

        [Test]
        public static void TheOwnersMoveReachesTheServerAndIsNotWrittenBack()
        {
            using FerryGame game = new FerryGame("sailor").Join();
            for (int i = 1; i <= 1000; i++)
            {
                game.Sailor.Place(new Vec3(0.3 * i, 1, 0.007 * i), Turn(-0.001 * i));
                game.Frame();
            }
            game.Play(5);
            Expect(game.Order("report"), 300, 1, -7, yaw: 1);
            Assert.Equal(1, game.Sailor.Writes, "the writes to the engine's transform");

            game.Sailor.Place(game.Sailor.Position, new Quat(0.6, 0, 0, 0.8));
            game.Frame();
            Assert.Near(-0.6, game.Client.LocalPlayer!.Rotation.X, 1e-4, "a tilt");
        }

        [Test]
        public static void APlacingOfTheObjectBeatsAMoveOfTheTransform()
        {
            using FerryGame game = new FerryGame("sailor").Join();
            game.Order("recall");
            game.Until(() => game.Sailor.Position.X == 50, "the server's teleport");

            game.Sailor.Place(new Vec3(80, 0, 0), Quat.Identity);
            game.Client.LocalPlayer!.Teleport(new Vec3(80, 0, 0));
            game.Play(5);
            Expect(game.Order("report"), 80, 0, 0, yaw: 0);
            Assert.Equal(80, game.Sailor.Position.X);
        }

        [Test]
        public static void AnOwnerWalksOnATurningParentWithoutDrifting()
        {
            using FerryGame game = new FerryGame("ferry", "sailor").Join();
            game.Order("board");
            game.Play(20);
            Expect(game.Order("report"), 2, 0, 0, yaw: 0);

            game.Sailor.Place(game.Sailor.Position + game.Ferry.Rotation * new Vec3(0, 0, -3), Turn(-0.5) * game.Sailor.Rotation);
            game.Sailor.Update(); // as in Unity's LateUpdate
            game.Play(5);
            Expect(game.Order("report"), 2, 0, 3, yaw: 0.5);
            Assert.Near(Math.Sqrt(13), (game.Sailor.Position - game.Ferry.Position).Length, 0.05, "the distance from the ferry as drawn");
        }

        private static Quat Turn(double radians) => new Quat(0, Math.Sin(radians / 2), 0, Math.Cos(radians / 2));

        private static void Expect(Report report, double x, double y, double z, double yaw)
        {
            Assert.Near(0, (new Vec3(report.X, report.Y, report.Z) - new Vec3(x, y, z)).Length, 0.05, $"the error of ({report.X}, {report.Y}, {report.Z})");
            Assert.Near(0, Math.IEEERemainder(report.Yaw - yaw, 2 * Math.PI), 0.05, "the error of the yaw");
        }
    }
}
