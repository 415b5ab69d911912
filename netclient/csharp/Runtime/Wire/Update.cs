#nullable enable
using System;

namespace Kagami.Wire
{
    internal enum MoveRule : byte
    {
        Swerve,
        Drift,
        Velocity,
        None,
        Stop,

        /// <summary>No rule: a lead follows, and then the update.</summary>
        Lead,
    }

    internal enum TurnRule : byte
    {
        Coarse,
        None,
        Fine,
        Tilt,
        Whole,
    }

    /// <summary>A correction of one object's baseline, in a few bits.</summary>
    internal struct Update
    {
        private const int VelocityOrder = 6;
        private const int CoarseOrder = 4;
        private const int FineOrder = 3;

        public ulong Id;
        private MoveRule move;
        private TurnRule turn;
        private byte axes;
        private (int X, int Y, int Z) offset;
        private (int X, int Y, int Z) velocity;
        private (int A, int B, int C) angles;

        /// <summary>Reads what follows the move rule.</summary>
        public void Read(ref BitReader bits, MoveRule rule)
        {
            move = rule;
            turn = (TurnRule)bits.Unary((uint)TurnRule.Whole);
            if (move == MoveRule.Velocity)
            {
                axes = (byte)bits.Bits(3);
                if ((axes & 1) != 0)
                {
                    (offset.X, velocity.X) = (bits.Signed(0), bits.Signed(VelocityOrder));
                }

                if ((axes & 2) != 0)
                {
                    (offset.Y, velocity.Y) = (bits.Signed(0), bits.Signed(VelocityOrder));
                }

                if ((axes & 4) != 0)
                {
                    (offset.Z, velocity.Z) = (bits.Signed(0), bits.Signed(VelocityOrder));
                }
            }
            else if (move != MoveRule.None)
            {
                offset = (bits.Signed(0), bits.Signed(0), bits.Signed(0));
            }
            angles = turn switch
            {
                TurnRule.Coarse => (bits.Signed(CoarseOrder), 0, 0),
                TurnRule.Fine => (bits.Signed(FineOrder), 0, 0),
                TurnRule.Tilt => (bits.Signed(FineOrder), bits.Signed(FineOrder), bits.Signed(FineOrder)),
                TurnRule.Whole => ((int)bits.Bits(32), 0, 0),
                _ => (0, 0, 0),
            };
        }

        public readonly void ApplyMove(ref Motion motion, int level, uint tick)
        {
            if (move == MoveRule.None)
            {
                return;
            }

            long unit = 1;
            if (level > 0)
            {
                long fastest = Math.Max(Math.Abs((long)motion.X.V), Math.Max(Math.Abs((long)motion.Y.V), Math.Abs((long)motion.Z.V)));
                unit = Math.Max(1, (fastest << level) >> 12);
            }
            ApplyTo(ref motion.X, offset.X, velocity.X, (axes & 1) != 0, unit, level, tick);
            ApplyTo(ref motion.Y, offset.Y, velocity.Y, (axes & 2) != 0, unit, level, tick);
            ApplyTo(ref motion.Z, offset.Z, velocity.Z, (axes & 4) != 0, unit, level, tick);
        }

        public readonly Turn ApplyTurn(Turn before, int level)
        {
            int shift = level == 0 ? 1 : 3;
            return turn switch
            {
                TurnRule.Coarse => Turn.OfYaw(((before.YawStep >> shift) + angles.A) << shift),
                TurnRule.Fine => Turn.OfYaw(before.YawStep + angles.A),
                TurnRule.Tilt => before.Tilted(angles.A, angles.B, angles.C),
                TurnRule.Whole => Turn.OfQuaternion((uint)angles.A),
                _ => before,
            };
        }

        private readonly void ApplyTo(ref Axis axis, int count, int acceleration, bool stated, long unit, int level, uint tick)
        {
            switch (move)
            {
                case MoveRule.Swerve when count != 0:
                    axis.Correct(2 * unit * count, tick);
                    axis.V += (int)(((2 * unit * count) << 8) / (1L << level));
                    break;
                case MoveRule.Drift when count != 0:
                    long age = axis.V == 0 ? 0 : tick - axis.Since; // a spawn tells no age for an axis at rest
                    axis.Correct(unit * count, tick);
                    axis.V += (int)(((unit * count) << 8) / ((2L << level) + age));
                    break;
                case MoveRule.Velocity when stated:
                    axis.Correct(count, tick);
                    axis.V += acceleration;
                    break;
                case MoveRule.Stop:
                    axis.Correct(count, tick);
                    axis.V = 0;
                    break;
            }
        }
    }
}
