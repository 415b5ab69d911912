#nullable enable
using System;

namespace Kagami
{
    /// <summary>A position or a direction, with the server's precision.</summary>
    public readonly struct Vec3 : IEquatable<Vec3>
    {
        /// <summary>Bounds every coordinate and yaw.</summary>
        internal const double MaxCoordinate = 1e9;

        public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public double X { get; }

        public double Y { get; }

        public double Z { get; }

        /// <summary>The distance from the origin.</summary>
        public double Length => Math.Sqrt(Dot(this, this));

        /// <summary>Whether it may be a position.</summary>
        internal bool IsValid => Within(MaxCoordinate);

        public static Vec3 operator +(Vec3 a, Vec3 b) => new Vec3(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

        public static Vec3 operator -(Vec3 a, Vec3 b) => new Vec3(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        public static Vec3 operator *(Vec3 v, double factor) => new Vec3(v.X * factor, v.Y * factor, v.Z * factor);

        public static Vec3 operator *(double factor, Vec3 v) => v * factor;

        public static Vec3 operator /(Vec3 v, double divisor) => new Vec3(v.X / divisor, v.Y / divisor, v.Z / divisor);

        public static Vec3 operator -(Vec3 v) => new Vec3(-v.X, -v.Y, -v.Z);

        public static bool operator ==(Vec3 a, Vec3 b) => a.X == b.X && a.Y == b.Y && a.Z == b.Z;

        public static bool operator !=(Vec3 a, Vec3 b) => !(a == b);

        public static double Dot(Vec3 a, Vec3 b) => (a.X * b.X) + (a.Y * b.Y) + (a.Z * b.Z);

        public bool Equals(Vec3 other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);

        public override bool Equals(object? obj) => obj is Vec3 other && Equals(other);

        public override int GetHashCode() => HashCode.Combine(X, Y, Z);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");

        internal static Vec3 Cross(Vec3 a, Vec3 b) =>
            new Vec3((a.Y * b.Z) - (a.Z * b.Y), (a.Z * b.X) - (a.X * b.Z), (a.X * b.Y) - (a.Y * b.X));

        /// <summary>Whether no coordinate is past a limit, or NaN.</summary>
        internal bool Within(double limit) => Math.Abs(X) <= limit && Math.Abs(Y) <= limit && Math.Abs(Z) <= limit;

        /// <summary>Returns the nearest valid position.</summary>
        internal Vec3 Clamped() => IsValid ? this : new Vec3(Clamp(X), Clamp(Y), Clamp(Z));

        private static double Clamp(double coordinate) => Math.Clamp(coordinate, -MaxCoordinate, MaxCoordinate);
    }
}
