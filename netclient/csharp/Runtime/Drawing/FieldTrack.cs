#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>The numbers of a value that can be interpolated: a float, a vector or a quaternion.</summary>
    internal readonly struct Components
    {
        public readonly Quat Numbers;

        private Components(double x, double y = 0, double z = 0, double w = 0) => Numbers = new Quat(x, y, z, w);

        public static bool Has(Kind kind) => kind >= Kind.Float32 && kind <= Kind.Quat;

        public static Components Read(Kind kind, ArraySegment<byte> encoded)
        {
            var reader = new WireReader(encoded);
            return kind switch
            {
                Kind.Float32 => new Components(reader.Float32()),
                Kind.Float64 => new Components(reader.Float64()),
                Kind.Vec3 => new Components(reader.Float64(), reader.Float64(), reader.Float64()),
                Kind.Quat => new Components(reader.Float64(), reader.Float64(), reader.Float64(), reader.Float64()),
                _ => default,
            };
        }

        public static bool Near(Quat a, Quat b, double tolerance) =>
            Math.Abs(a.X - b.X) <= tolerance && Math.Abs(a.Y - b.Y) <= tolerance && Math.Abs(a.Z - b.Z) <= tolerance
                && Math.Abs(a.W - b.W) <= tolerance;

        /// <summary>Returns the value a fraction of the way to another, or this one if there is nothing between them.</summary>
        public Components Towards(Components other, double fraction, Kind kind)
        {
            Quat a = Numbers, b = other.Numbers, mixed;
            if (kind == Kind.Quat)
            {
                if (!a.TryNormalize(out Quat from) || !b.TryNormalize(out Quat to))
                {
                    return this;
                }

                mixed = Quat.Slerp(from, to, fraction);
            }
            else
            {
                mixed = new Quat(a.X + ((b.X - a.X) * fraction), a.Y + ((b.Y - a.Y) * fraction), a.Z + ((b.Z - a.Z) * fraction), 0);
            }
            return double.IsFinite(mixed.X) && double.IsFinite(mixed.Y) && double.IsFinite(mixed.Z)
                ? new Components(mixed.X, mixed.Y, mixed.Z, mixed.W)
                : this;
        }
    }

    /// <summary>The recent values of an interpolated field.</summary>
    internal sealed class FieldTrack
    {
        /// <summary>A key jumps if the value before it is not one that the field had in the tick before.</summary>
        private readonly RefList<(ulong Tick, Components Value, bool Jumps)> keys = new();

        /// <summary>Appends a key, in place of one of the same tick. It may drop those that no tick from the oldest on needs.</summary>
        public void Add(ulong tick, Components value, bool jumps, ulong oldest)
        {
            if (keys.Count > 0 && keys.Last.Tick == tick)
            {
                keys.Last = (tick, value, jumps || keys.Last.Jumps);
                return;
            }
            if (keys.Count == keys.Capacity)
            {
                keys.RemoveFirst(Index(oldest));
            }

            keys.Add((tick, value, jumps));
        }

        /// <summary>Returns the value at a moment. It jumps when the object's transform does.</summary>
        public Components At(double moment, Kind kind, in Track transforms)
        {
            if (keys.Count == 0)
            {
                return default; // the server lacks the field
            }

            ulong tick = (ulong)moment;
            int i = Index(tick);
            bool stands = moment == tick || i + 1 == keys.Count || keys[i + 1].Tick != tick + 1 || keys[i + 1].Jumps
                || transforms.Teleports(tick, tick + 1);
            return stands ? keys[i].Value : keys[i].Value.Towards(keys[i + 1].Value, moment - tick, kind);
        }

        /// <summary>Returns the key that stands at a tick, or the first if the tick is before them all.</summary>
        private int Index(ulong tick)
        {
            int low = 0;
            for (int high = keys.Count - 1; low < high;)
            {
                int middle = (low + high) >> 1;
                if (keys[middle + 1].Tick > tick)
                {
                    high = middle;
                }
                else
                {
                    low = middle + 1;
                }
            }
            return low;
        }
    }
}
