#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>A yaw about the plane's up axis or, if tilted, a quaternion.</summary>
    internal readonly struct Orientation
    {
        private const long SpinSteps = 1 << 20;

        public readonly double Yaw;
        public readonly bool Tilted;
        public readonly Quat Tilt;

        public Orientation(double yaw) => (Yaw, Tilted, Tilt) = (yaw, false, default);

        public Orientation(Quat tilt) => (Yaw, Tilted, Tilt) = (0, true, tilt);

        public static bool IsValidYaw(double yaw) => Math.Abs(yaw) <= Vec3.MaxCoordinate;

        public static Orientation Of(Turn turn) =>
            turn.IsQuaternion ? new Orientation(turn.Unpack().Normalized()) : new Orientation(turn.Yaw);

        /// <summary>Returns the rotation that a spin's yaw, pitch and roll give at a tick.</summary>
        public static Orientation OfSpin(in Motion spin, uint tick, GroundPlane plane)
        {
            var yaw = new Orientation(SpinAngle(spin.X, tick));
            double pitch = SpinAngle(spin.Y, tick), roll = SpinAngle(spin.Z, tick);
            if (pitch == 0 && roll == 0)
            {
                return yaw;
            }

            Quat tilt = new Quat(0, Math.Sin(pitch / 2), 0, Math.Cos(pitch / 2)) * new Quat(Math.Sin(roll / 2), 0, 0, Math.Cos(roll / 2));
            return new Orientation(yaw.ToQuat(plane) * (plane == GroundPlane.XY ? tilt : new Quat(tilt.Y, tilt.Z, tilt.X, tilt.W)));
        }

        public bool Matches(in Orientation other) => Tilted == other.Tilted && Yaw == other.Yaw && Tilt == other.Tilt;

        public Quat ToQuat(GroundPlane plane)
        {
            if (Tilted)
            {
                return Tilt;
            }

            double sin = Math.Sin(Yaw / 2), cos = Math.Cos(Yaw / 2);
            return plane == GroundPlane.XY ? new Quat(0, 0, sin, cos) : new Quat(0, sin, 0, cos);
        }

        public Vec3 Facing(GroundPlane plane) => ToQuat(plane) * (plane == GroundPlane.XY ? new Vec3(1, 0, 0) : new Vec3(0, 0, 1));

        /// <summary>Returns the yaw, or that of a quaternion's facing.</summary>
        public double Heading(GroundPlane plane)
        {
            if (!Tilted)
            {
                return Yaw;
            }

            Vec3 facing = Facing(plane);
            return plane == GroundPlane.XY ? Math.Atan2(facing.Y, facing.X) : Math.Atan2(facing.X, facing.Z);
        }

        private static double SpinAngle(in Axis axis, uint tick) => (axis.At(tick) & (SpinSteps - 1)) / (SpinSteps / (2 * Math.PI));
    }

    /// <summary>A position and a rotation, in the world or in a parent's space.</summary>
    internal struct Pose
    {
        public Vec3 Position;
        public Orientation Rotation;

        public Pose(Vec3 position, Orientation rotation) => (Position, Rotation) = (position, rotation);

        public readonly bool Matches(in Pose other) => Position == other.Position && Rotation.Matches(other.Rotation);

        /// <summary>Returns where something is that has a pose in this one's space. Two yaws make a yaw.</summary>
        public readonly Pose Compose(in Pose local, GroundPlane plane)
        {
            Quat turn = Rotation.ToQuat(plane);
            Vec3 position = Position + (turn * local.Position);
            if (Rotation.Tilted || local.Rotation.Tilted)
            {
                return new Pose(position, new Orientation((turn * local.Rotation.ToQuat(plane)).Normalized()));
            }

            double yaw = Rotation.Yaw + local.Rotation.Yaw;
            return new Pose(position, new Orientation(Orientation.IsValidYaw(yaw) ? yaw : Math.IEEERemainder(yaw, 2 * Math.PI)));
        }

        /// <summary>Undoes <see cref="Compose"/>.</summary>
        public readonly Pose Relative(in Pose outer, GroundPlane plane)
        {
            Orientation back = Rotation.Tilted ? new Orientation(Rotation.Tilt.Inverse) : new Orientation(-Rotation.Yaw);
            return new Pose(default, back).Compose(new Pose(outer.Position - Position, outer.Rotation), plane);
        }

        public readonly Pose Clamped() => new Pose(Position.Clamped(), Rotation);

        public readonly NetworkPose Drawn(GroundPlane plane) => new NetworkPose(Position, Rotation.ToQuat(plane));
    }
}
