#nullable enable
using System;

namespace Kagami
{
    /// <summary>A rotation, as a quaternion.</summary>
    public readonly struct Quat : IEquatable<Quat>
    {
        public Quat(double x, double y, double z, double w) => (X, Y, Z, W) = (x, y, z, w);

        /// <summary>The rotation that turns nothing.</summary>
        public static Quat Identity => new Quat(0, 0, 0, 1);

        public double X { get; }

        public double Y { get; }

        public double Z { get; }

        public double W { get; }

        /// <summary>The rotation that undoes one of length 1.</summary>
        internal Quat Inverse => new Quat(-X, -Y, -Z, W);

        /// <summary>Returns the rotation that turns by <paramref name="b"/>, and then by <paramref name="a"/>.</summary>
        public static Quat operator *(Quat a, Quat b) => new Quat(
            (a.W * b.X) + (a.X * b.W) + (a.Y * b.Z) - (a.Z * b.Y),
            (a.W * b.Y) + (a.Y * b.W) + (a.Z * b.X) - (a.X * b.Z),
            (a.W * b.Z) + (a.Z * b.W) + (a.X * b.Y) - (a.Y * b.X),
            (a.W * b.W) - (a.X * b.X) - (a.Y * b.Y) - (a.Z * b.Z));

        /// <summary>Turns a vector by a quaternion of length 1.</summary>
        public static Vec3 operator *(Quat rotation, Vec3 v)
        {
            var axis = new Vec3(rotation.X, rotation.Y, rotation.Z);
            Vec3 twice = Vec3.Cross(axis, v) * 2;
            return v + (twice * rotation.W) + Vec3.Cross(axis, twice);
        }

        public static bool operator ==(Quat a, Quat b) => a.X == b.X && a.Y == b.Y && a.Z == b.Z && a.W == b.W;

        public static bool operator !=(Quat a, Quat b) => !(a == b);

        public bool Equals(Quat other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z) && W.Equals(other.W);

        public override bool Equals(object? obj) => obj is Quat other && Equals(other);

        public override int GetHashCode() => HashCode.Combine(X, Y, Z, W);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z}, {W})");

        internal static double Dot(Quat a, Quat b) => (a.X * b.X) + (a.Y * b.Y) + (a.Z * b.Z) + (a.W * b.W);

        /// <summary>Turns from one rotation to another the short way, at a steady rate.</summary>
        internal static Quat Slerp(Quat a, Quat b, double fraction)
        {
            double dot = Dot(a, b), angle = Math.Acos(Math.Min(Math.Abs(dot), 1));
            double wa = 1 - fraction, wb = fraction;
            if (angle > 1e-4)
            {
                (wa, wb) = (Math.Sin(wa * angle), Math.Sin(wb * angle));
            }

            wb = double.IsNegative(dot) ? -Math.Abs(wb) : Math.Abs(wb);
            var sum = new Quat((wa * a.X) + (wb * b.X), (wa * a.Y) + (wb * b.Y), (wa * a.Z) + (wb * b.Z), (wa * a.W) + (wb * b.W));
            return sum.Normalized();
        }

        internal Quat Normalized()
        {
            TryNormalize(out Quat unit);
            return unit;
        }

        /// <summary>Returns whether the quaternion has a usable length.</summary>
        internal bool TryNormalize(out Quat unit)
        {
            double length = Math.Sqrt(Dot(this, this));
            unit = Math.Abs(length - 1) < 1e-12 ? this : new Quat(X / length, Y / length, Z / length, W / length);
            return length > 1e-9 && length <= Vec3.MaxCoordinate;
        }
    }
}
