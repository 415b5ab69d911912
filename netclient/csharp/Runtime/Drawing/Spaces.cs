#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>What is kept of a replica that has been a child.</summary>
    internal sealed class Family
    {
        /// <summary>Those of its track, from the one that is drawn to the latest: each a parent or the world, from a tick on.</summary>
        public readonly List<(Replica? Parent, ulong Since)> Spaces = new() { default };

        /// <summary>The replica whose entity was last made its entity's parent.</summary>
        public Replica? Linked;

        /// <summary>From the space before those.</summary>
        public Gap Gap;

        /// <summary>The frame at hand has stated its space, as <see cref="Next"/>.</summary>
        public bool Noted;
        public Replica? Next;
    }

    /// <summary>
    /// Passes the drawing of objects from one parent's space to the next. A child's track is in its parent's space, and is
    /// drawn on top of the parent as that is drawn, so it cannot jitter against it.
    /// </summary>
    internal sealed class Spaces
    {
        private readonly World world;
        private readonly RefList<Replica> noted = new();

        /// <summary>Those that have several spaces.</summary>
        private readonly List<Replica> waiting = new();
        private readonly List<(Replica Replica, ulong Tick)> due = new();

        /// <summary>The moment that was drawn at the last <see cref="EnterDue"/>.</summary>
        private double earlier;

        public Spaces(World world) => this.world = world;

        /// <summary>Takes from a whole transform, as it arrives, in whose space it is.</summary>
        public void Note(Replica replica, in Record record)
        {
            if (!record.Whole || (replica.Family == null && record.Parent == 0))
            {
                return;
            }

            Family family = replica.Family ??= new Family();
            family.Next = world.Latest(record.Parent);
            if (!family.Noted)
            {
                noted.Add(replica);
            }

            family.Noted = true;
        }

        /// <summary>Follows a frame's keyframes. Only then is it known which objects have changed their space.</summary>
        public void Settle()
        {
            foreach (Replica replica in noted)
            {
                Family family = replica.Family!;
                family.Noted = false;
                if (family.Next == replica.LatestParent)
                {
                    continue;
                }

                replica.Track.Restart();
                if (replica.Track.Count == 1)
                {
                    family.Spaces[0] = (family.Next, family.Spaces[0].Since);
                }
                else
                {
                    family.Spaces.Add((family.Next, world.Tick));
                    if (family.Spaces.Count == 2)
                    {
                        waiting.Add(replica);
                    }
                }
            }
            foreach (Replica replica in noted)
            {
                if (replica.Depth(drawn: false) > Protocol.MaxAncestors)
                {
                    throw Faults.Malformed($"object {replica.Id} is in a cycle, or has over {Protocol.MaxAncestors} ancestors");
                }
            }
            noted.Clear();
        }

        /// <summary>
        /// Passes each object's drawing to its next space in the tick before the change. One that teleports waits for
        /// the change.
        /// </summary>
        public void EnterDue()
        {
            double moment = world.Clock.Moment;
            foreach (Replica replica in waiting)
            {
                List<(Replica? Parent, ulong Since)> spaces = replica.Family!.Spaces;
                for (int i = 1; i < spaces.Count && moment >= spaces[i].Since - (CutsTo(replica, spaces[i]) ? 0.0 : 1.0); i++)
                {
                    due.Add((replica, spaces[i].Since));
                }
            }
            if (due.Count > 0)
            {
                PassDue();
            }

            earlier = moment;
        }

        /// <summary>Returns whether an object or its new parent teleports as it enters a space.</summary>
        private static bool CutsTo(Replica replica, (Replica? Parent, ulong Since) space) =>
            replica.Track.Teleports(space.Since - 1, space.Since)
                || (space.Parent != null && space.Parent.Track.Teleports(space.Since - 1, space.Since));

        private void PassDue()
        {
            // The gaps go by the moment of the change, and not by when the game happens to draw.
            double drawn = world.Clock.Drawn;
            foreach (IGrouping<ulong, Replica> together in due.GroupBy(passage => passage.Tick, passage => passage.Replica).OrderBy(group => group.Key))
            {
                world.Clock.Drawn = Math.Max(together.Key - 1, earlier);
                Pass(together.Key, together);
            }
            world.Clock.Drawn = drawn;
            due.Clear();
            waiting.RemoveAll(replica => replica.Family!.Spaces.Count == 1);
        }

        /// <summary>Makes the passages of one tick, at the clock's moment.</summary>
        private void Pass(ulong tick, IEnumerable<Replica> replicas)
        {
            var passages =
                replicas.Select(replica => (Replica: replica, Before: world.Drawing.Drawn(replica), Strays: Strays(replica))).ToList();
            foreach (Replica replica in replicas)
            {
                replica.Family!.Spaces.RemoveAt(0);
                replica.Family.Gap = default;
            }

            // A gap goes by the parent's.
            double moment = world.Clock.Moment;
            foreach ((Replica replica, NetworkPose before, bool strayed) in passages.OrderBy(passage => passage.Replica.Depth(drawn: true)))
            {
                if (tick <= world.Clock.First || replica.DrawnAtOnce || CutsTo(replica, replica.Family!.Spaces[0]))
                {
                    continue;
                }

                bool guessed = moment > tick - 1;
                replica.Family.Gap = new Gap(before, world.Drawing.Drawn(replica), moment, strayed || guessed || Strays(replica));
            }
        }

        /// <summary>
        /// Returns whether an object may be drawn far from where the server had it: it or an ancestor is moved by a client,
        /// comes at a slow rate, or has yet to close a gap.
        /// </summary>
        private bool Strays(Replica? replica)
        {
            double moment = world.Clock.Moment;
            for (int depth = 0; replica != null && depth <= Protocol.MaxAncestors; depth++)
            {
                (Replica? parent, Track track) = replica.DrawnSpace();
                if (replica.Bound.Spec.OwnerMoves || replica.Predicted != null || track.LevelAt((ulong)moment) > 0
                    || replica.Family?.Gap.Outlasts(moment + 1) == true)
                {
                    return true;
                }
                replica = parent;
            }
            return false;
        }
    }
}
