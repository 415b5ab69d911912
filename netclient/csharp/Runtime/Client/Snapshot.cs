#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>All that is predicted of an object, exactly. A child's is in its parent's space.</summary>
    internal sealed class Snapshot
    {
        public Pose Pose;

        /// <summary>By the step that led to it.</summary>
        public bool Teleport;

        private readonly SyncField[] fields;
        private readonly WireWriter values = new();
        private readonly int[] ends;

        public Snapshot(SyncField[] fields) => (this.fields, ends) = (fields, new int[fields.Length]);

        /// <summary>The encoding of one of its fields.</summary>
        public ArraySegment<byte> this[int index] => values.Written[(index == 0 ? 0 : ends[index - 1])..ends[index]];

        /// <summary>Copies a pose, and the fields' values or else their baselines.</summary>
        public Snapshot Save(in Pose pose, bool teleport = false, bool baselines = false)
        {
            (Pose, Teleport) = (pose, teleport);
            values.Clear();
            for (int i = 0; i < fields.Length; i++)
            {
                if (baselines)
                {
                    ((ISyncVar)fields[i]).WriteBaseline(values);
                }
                else
                {
                    ((ISyncVar)fields[i]).WriteValue(values);
                }

                ends[i] = values.Length;
            }
            return this;
        }

        /// <summary>Gives the fields their values back. No hook hears of it.</summary>
        public void LoadFields()
        {
            for (int i = 0; i < fields.Length; i++)
            {
                ((ISyncVar)fields[i]).Load(this[i]);
            }
        }

        /// <summary>Tells the hooks of the fields that have changed since it was saved.</summary>
        public void AnnounceChanges()
        {
            for (int i = 0; i < fields.Length; i++)
            {
                ((ISyncVar)fields[i]).AnnounceSince(this[i]);
            }
        }

        /// <summary>Returns whether no float is further than a tolerance from the other's, and all else is equal.</summary>
        public bool Within(Snapshot other, double tolerance)
        {
            Orientation a = Pose.Rotation, b = other.Pose.Rotation;
            bool within = (Pose.Position - other.Pose.Position).Within(tolerance) && Math.Abs(a.Yaw - b.Yaw) <= tolerance
                && Components.Near(a.Tilt, b.Tilt, tolerance);
            for (int i = 0; i < fields.Length && within; i++)
            {
                Kind kind = fields[i].Layout.Kind;
                within = this[i].AsSpan().SequenceEqual(other[i])
                    || (Components.Has(kind)
                        && Components.Near(Components.Read(kind, this[i]).Numbers, Components.Read(kind, other[i]).Numbers, tolerance));
            }
            return within;
        }
    }
}
