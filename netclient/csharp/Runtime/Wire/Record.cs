#nullable enable
using System;

namespace Kagami.Wire
{
    [Flags]
    internal enum Extras : byte
    {
        None = 0,
        Teleport = 1,
        Level = 2,
        Team = 4,
        Scene = 8,
        Lead = 16,
        Relation = 32,
        Known = 63,
    }

    /// <summary>The change of one field, still encoded: applying it takes the field's old value and its type.</summary>
    internal readonly struct FieldValue
    {
        /// <summary>The server's index.</summary>
        public readonly int Field;
        public readonly ArraySegment<byte> Encoded;

        public FieldValue(int field, ArraySegment<byte> encoded) => (Field, Encoded) = (field, encoded);
    }

    /// <summary>For the owner of an object whose space has changed: the pose of the old space in the new one.</summary>
    internal sealed class Rebase
    {
        /// <summary>Beyond any distance between two spaces.</summary>
        private const double MaxNumber = 1e12;

        public Rebase(ref WireReader reader, bool tilted)
        {
            Sequence = reader.Uvarint();
            var position = new Vec3(Number(ref reader), Number(ref reader), Number(ref reader));
            if (!tilted)
            {
                Shift = new Pose(position, new Orientation(Number(ref reader)));
                return;
            }
            var tilt = new Quat(Number(ref reader), Number(ref reader), Number(ref reader), Number(ref reader));
            if (Math.Abs(Quat.Dot(tilt, tilt) - 1) > 1e-6)
            {
                throw Faults.Malformed($"a change of space has the rotation {tilt}");
            }

            Shift = new Pose(position, new Orientation(tilt));
        }

        /// <summary>What moves in the new space quote.</summary>
        public ulong Sequence { get; }

        public Pose Shift { get; }

        private static double Number(ref WireReader reader)
        {
            double number = reader.Float64();
            return Math.Abs(number) <= MaxNumber ? number : throw Faults.Malformed($"a change of space has the number {number}");
        }
    }

    /// <summary>A change to one object, or its spawn. What the record lacks is zero.</summary>
    internal struct Record
    {
        public ulong Id;

        /// <summary>Of a spawn: the server's index.</summary>
        public int Type;

        /// <summary>Of a spawn: the object did not just come into view.</summary>
        public bool Born;

        /// <summary>The transform replaces the baseline.</summary>
        public bool Whole;
        public Motion Motion;
        public Turn Turn;
        public Extras Extras;
        public byte Level;
        public int Team;
        public string? Scene;

        /// <summary>The object in whose space a whole transform is, or 0 for the world.</summary>
        public ulong Parent;

        /// <summary>The yaw, pitch and roll, which stand in for the baseline's rotation until they end.</summary>
        public Motion Spin;
        public bool StartsSpin;
        public bool EndsSpin;
        public Rebase? Rebase;
        public ArraySegment<FieldValue> Values;

        private const int TransformBit = 1, ExtrasBit = 2;
        private const int ParentPart = 1, SpinPart = 2, EndsSpinPart = 4, RebasePart = 8, QuaternionPart = 16, KnownParts = 31;

        public readonly bool Has(Extras extras) => (Extras & extras) != 0;

        /// <summary>Reads the parts that come before a lead, given the first byte of the mask.</summary>
        public void ReadHead(ref WireReader reader, byte mask, uint tick, bool spawn)
        {
            if ((mask & TransformBit) != 0)
            {
                Turn = ReadTransform(ref reader, tick, out Motion);
            }

            Whole = (mask & TransformBit) != 0 || spawn;
            if ((mask & ExtrasBit) != 0)
            {
                Extras = (Extras)reader.Byte();
                if (Has(~Extras.Known))
                {
                    throw Faults.Malformed($"a record has the unknown extras {(int)Extras}");
                }

                if (Has(Extras.Level))
                {
                    Level = (byte)reader.Below(Protocol.MaxLevel + 1, "a rate level");
                }

                if (Has(Extras.Team))
                {
                    Team = (int)reader.Varint();
                }

                if (Has(Extras.Scene))
                {
                    Scene = reader.Text();
                }
            }
            if (spawn)
            {
                // what it leaves out is zero, also for an object that the client has already
                Extras |= Extras.Level | Extras.Team | Extras.Scene;
                EndsSpin = true;
            }
        }

        /// <summary>Returns whether the relation names a parent.</summary>
        public bool ReadRelation(ref WireReader reader, uint tick)
        {
            int parts = reader.Byte();
            if ((parts & ~KnownParts) != 0)
            {
                throw Faults.Malformed($"a relation has the unknown parts {parts}");
            }

            if ((parts & ParentPart) != 0)
            {
                Parent = reader.Uvarint();
            }

            StartsSpin = (parts & SpinPart) != 0;
            if (StartsSpin)
            {
                ReadTransform(ref reader, tick, out Spin);
            }

            if ((parts & RebasePart) != 0)
            {
                Rebase = new Rebase(ref reader, (parts & QuaternionPart) != 0);
            }

            EndsSpin = (parts & EndsSpinPart) != 0;
            return (parts & ParentPart) != 0;
        }

        private static Turn ReadTransform(ref WireReader reader, uint tick, out Motion motion)
        {
            int parts = reader.Byte();
            if ((parts & (parts >> 1) & 0b01010101) != 0)
            {
                throw Faults.Malformed($"a transform has the unknown parts {parts}");
            }

            motion.X = ReadAxis(ref reader, parts & 3, tick);
            motion.Y = ReadAxis(ref reader, (parts >> 2) & 3, tick);
            motion.Z = ReadAxis(ref reader, (parts >> 4) & 3, tick);
            return (parts >> 6) switch
            {
                1 => Turn.OfYaw(reader.Below((int)Turn.YawSteps, "a yaw")),
                2 => Turn.OfQuaternion(reader.UInt32()),
                _ => default,
            };
        }

        private static Axis ReadAxis(ref WireReader reader, int part, uint tick) => part switch
        {
            1 => new Axis { Q = reader.Varint() },
            2 => new Axis { Q = reader.Varint(), V = (int)reader.Varint(), Since = tick - (uint)reader.Uvarint() },
            _ => default,
        };
    }
}
