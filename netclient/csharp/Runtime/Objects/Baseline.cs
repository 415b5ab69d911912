#nullable enable
using Kagami.Wire;

namespace Kagami
{
    /// <summary>The units and axes of one server's world.</summary>
    internal readonly struct Geometry
    {
        public readonly GroundPlane Plane;
        public readonly double Quantum;
        public readonly double PerUnit;

        public Geometry(GroundPlane plane, double quantum) => (Plane, Quantum, PerUnit) = (plane, quantum, 1 / quantum);
    }

    /// <summary>What the server has last said of an object's transform, from which that at any tick follows.</summary>
    internal struct Baseline
    {
        public Motion Motion;
        public Turn Turn;

        /// <summary>The transform gets at most one update in 2 to this power of ticks.</summary>
        public byte Level;

        /// <summary>The spin stands in for the turn.</summary>
        public bool Spins;
        public Motion Spin;

        /// <summary>Whether the object moves or turns without a word from the server.</summary>
        public readonly bool Moving => Motion.Moving || (Spins && Spin.Moving);

        public void Apply(in Update update, uint tick)
        {
            update.ApplyMove(ref Motion, Level, tick);
            Turn = update.ApplyTurn(Turn, Level);
        }

        /// <summary>Returns whether the record has changed the transform or its rate.</summary>
        public bool Apply(in Record record)
        {
            if (record.Whole)
            {
                (Motion, Turn) = (record.Motion, record.Turn);
            }

            if (record.Has(Extras.Level))
            {
                Level = record.Level;
            }

            bool respun = record.StartsSpin || (record.EndsSpin && Spins);
            if (respun)
            {
                (Spins, Spin) = (record.StartsSpin, record.Spin);
            }

            return respun || record.Whole || record.Has(Extras.Level);
        }

        public readonly Orientation RotationAt(uint tick, GroundPlane plane) =>
            Spins ? Orientation.OfSpin(Spin, tick, plane) : Orientation.Of(Turn);

        public readonly Pose PoseAt(uint tick, in Geometry geometry) =>
            new Pose(Motion.At(tick, geometry.PerUnit), RotationAt(tick, geometry.Plane));

        public readonly Baseline Led(in Lead lead)
        {
            Baseline led = this;
            led.Motion.X.Q += lead.X;
            led.Motion.Y.Q += lead.Y;
            led.Motion.Z.Q += lead.Z;
            led.Turn = lead.Turned(Turn);
            led.Spins &= led.Turn.Matches(Turn); // the spin runs as late as the baseline
            return led;
        }
    }
}
