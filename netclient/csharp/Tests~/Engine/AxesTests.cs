using System;
using Kagami.Engine;

namespace Kagami.Tests.Engines
{
    internal static class AxesTests
    {
        private static readonly double Half = Math.Sqrt(0.5);

        [Test]
        public static void TurningAndConvertingCommute()
        {
            var (turn, point) = (new Quat(0.1, -0.7, 0.5, 0.5), new Vec3(1, 2, 3));
            foreach (Axes axes in new[] { Axes.Unity, Axes.Godot3D, Axes.Godot2D(64) })
            {
                Assert.Near(0, (axes.ToEngine(turn * point) - axes.ToEngine(turn) * axes.ToEngine(point)).Length, 1e-12);
                Assert.Equal((point, turn), (axes.ToServer(axes.ToEngine(point)), axes.ToServer(axes.ToEngine(turn))));
            }
        }

        [Test]
        public static void AQuarterTurnFacesWhereTheManualSays()
        {
            var (onXZ, onXY, right) = (new Quat(0, Half, 0, Half), new Quat(0, 0, Half, Half), new Vec3(1, 0, 0));
            Assert.Near(0, (Axes.Unity.ToEngine(onXZ) * new Vec3(0, 0, 1) - right).Length, 1e-12, "Unity's forward");
            Assert.Near(0, (Axes.Godot3D.ToEngine(onXZ) * new Vec3(0, 0, -1) - right).Length, 1e-12, "Godot's forward");
            Assert.Near(0, (Axes.Godot2D(64).ToEngine(onXY) * right - new Vec3(0, -1, 0)).Length, 1e-12, "up the screen");
            Assert.Equal(new Vec3(1, 2, -3), Axes.Godot3D.ToEngine(new Vec3(1, 2, 3)));
            Assert.Equal(new Vec3(64, -128, 0), Axes.Godot2D(64).ToEngine(new Vec3(1, 2, 0)));
            Assert.Throws<ArgumentOutOfRangeException>(() => Axes.Godot2D(0));
        }
    }
}
