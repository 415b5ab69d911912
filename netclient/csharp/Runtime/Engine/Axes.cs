#nullable enable
using System;

namespace Kagami.Engine
{
    /// <summary>Converts positions and rotations between the server's space and an engine's.</summary>
    public sealed class Axes
    {
        private readonly double y, z, scale;

        private Axes(double y, double z, double scale) => (this.y, this.z, this.scale) = (y, z, scale);

        /// <summary>Changes nothing, on either ground plane: the server's axes are Unity's.</summary>
        public static Axes Unity { get; } = new Axes(1, 1, 1);

        /// <summary>Negates Z, since Godot is right-handed and faces -Z. A Godot player then sees what a Unity player does.</summary>
        public static Axes Godot3D { get; } = new Axes(1, -1, 1);

        /// <summary>For the plane XY. It negates Y, which points down in Godot, and turns units into pixels.</summary>
        public static Axes Godot2D(double pixelsPerUnit) => pixelsPerUnit > 0 && double.IsFinite(pixelsPerUnit)
            ? new Axes(-1, 1, pixelsPerUnit)
            : throw new ArgumentOutOfRangeException(nameof(pixelsPerUnit), pixelsPerUnit, "It must be a number over 0.");

        /// <summary>Converts a position or a velocity.</summary>
        public Vec3 ToEngine(Vec3 value) => Mirrored(value) * scale;

        public Vec3 ToServer(Vec3 value) => Mirrored(value) * (1 / scale);

        /// <summary>A mirror reverses the sense of a turn, besides moving its axis.</summary>
        public Quat ToEngine(Quat rotation)
        {
            Vec3 axis = Mirrored(new Vec3(rotation.X, rotation.Y, rotation.Z)) * (y * z);
            return new Quat(axis.X, axis.Y, axis.Z, rotation.W);
        }

        public Quat ToServer(Quat rotation) => ToEngine(rotation);

        private Vec3 Mirrored(Vec3 value) => new Vec3(value.X, y * value.Y, z * value.Z);
    }
}
