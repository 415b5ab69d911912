#nullable enable
using System;

namespace Kagami.Wire
{
    /// <summary>One coordinate of a baseline: a line that server and client both follow in integers.</summary>
    internal struct Axis
    {
        /// <summary>The position at the tick <see cref="Since"/>, in quanta.</summary>
        public long Q;

        /// <summary>In 1/256 of a quantum a tick.</summary>
        public int V;

        /// <summary>The low bits of the tick of the last correction.</summary>
        public uint Since;

        public readonly long At(uint tick) => Q + ((((long)V * (tick - Since)) + 128) >> 8);

        /// <summary><see cref="At"/> without the rounding, which would make a slow object judder.</summary>
        public readonly double Glide(uint tick) => Q + ((double)V * (tick - Since) / 256);

        public void Correct(long offset, uint tick)
        {
            Q = At(tick) + offset;
            Since = tick;
        }

        /// <summary>Compares all but since when an axis has stood still, which a whole transform leaves out.</summary>
        public readonly bool SameLine(in Axis other) => Q == other.Q && V == other.V && (V == 0 || Since == other.Since);
    }

    internal struct Motion
    {
        public Axis X;
        public Axis Y;
        public Axis Z;

        public readonly bool Moving => (X.V | Y.V | Z.V) != 0;

        // Dividing by 100 gives 0.07 where multiplying by 0.01 does not.
        public readonly Vec3 At(uint tick, double perUnit) => new Vec3(X.At(tick) / perUnit, Y.At(tick) / perUnit, Z.At(tick) / perUnit);

        public readonly Vec3 Glide(uint tick, double perUnit) =>
            new Vec3(X.Glide(tick) / perUnit, Y.Glide(tick) / perUnit, Z.Glide(tick) / perUnit);

        public readonly bool SameLines(in Motion other) => X.SameLine(other.X) && Y.SameLine(other.Y) && Z.SameLine(other.Z);
    }

    /// <summary>A rotation as it travels: a yaw step, or a packed quaternion.</summary>
    internal readonly struct Turn
    {
        public const uint YawSteps = 1024;

        private const int ComponentBits = 10;
        private const uint ComponentMask = (1 << ComponentBits) - 1;
        private const int ComponentZero = 511;

        /// <summary>511 times the root of 2: no component but the largest exceeds its inverse.</summary>
        private const double ComponentUnit = 722.6631303726515699376629420731557181491;

        public readonly uint Bits;
        public readonly bool IsQuaternion;

        private Turn(uint bits, bool isQuaternion) => (Bits, IsQuaternion) = (bits, isQuaternion);

        /// <summary>What a change of yaw counts from.</summary>
        public int YawStep => IsQuaternion ? 0 : (int)Bits;

        public double Yaw => Bits * (2 * Math.PI / YawSteps);

        public static Turn OfYaw(int step) => new Turn((uint)step % YawSteps, false);

        public static Turn OfQuaternion(uint packed) => new Turn(packed, true);

        public bool Matches(Turn other) => Bits == other.Bits && IsQuaternion == other.IsQuaternion;

        public Turn Tilted(int a, int b, int c) =>
            OfQuaternion((Bits & (3u << (3 * ComponentBits))) | Shifted(2, a) | Shifted(1, b) | Shifted(0, c));

        public Quat Unpack()
        {
            double a = Component(2), b = Component(1), c = Component(0);
            double largest = Math.Sqrt(Math.Max(0, 1 - ((c * c) + (b * b) + (a * a))));
            return (Bits >> (3 * ComponentBits)) switch
            {
                0 => new Quat(largest, a, b, c),
                1 => new Quat(a, largest, b, c),
                2 => new Quat(a, b, largest, c),
                _ => new Quat(a, b, c, largest),
            };
        }

        private uint Shifted(int place, int change) =>
            (((Bits >> (place * ComponentBits)) + (uint)change) & ComponentMask) << (place * ComponentBits);

        private double Component(int place) =>
            ((double)((Bits >> (place * ComponentBits)) & ComponentMask) - ComponentZero) / ComponentUnit;
    }

    /// <summary>How far an object that its owner moves is ahead of its baseline, in one tick.</summary>
    internal struct Lead
    {
        private const int OffsetOrder = 3;

        public ulong Id;
        public int X;
        public int Y;
        public int Z;
        public int Yaw;
        public Turn Tilt;

        public static Lead Read(ref BitReader bits)
        {
            var lead = new Lead { X = bits.Signed(OffsetOrder), Y = bits.Signed(OffsetOrder), Z = bits.Signed(OffsetOrder) };
            if (bits.Bits(1) != 0)
            {
                lead.Tilt = Turn.OfQuaternion(bits.Bits(32));
            }
            else
            {
                lead.Yaw = bits.Signed(0);
            }

            return lead;
        }

        public readonly Turn Turned(Turn turn) => Tilt.IsQuaternion ? Tilt : turn.IsQuaternion ? turn : Turn.OfYaw(turn.YawStep + Yaw);
    }
}
