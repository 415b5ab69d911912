#nullable enable
using Kagami.Wire;

namespace Kagami
{
    // Keeps each transform at what its baseline and its lead give for the tick.
    internal sealed partial class World
    {
        private readonly RefList<Replica> moving = new();

        /// <summary>Those that have a lead in this tick, or had one in the last.</summary>
        private readonly RefList<Replica> leading = new();

        /// <summary>Gives an object the server's transform as of this tick.</summary>
        public void Place(Replica replica) => replica.Entity.Follow(LedBaseline(replica), (uint)Tick);

        /// <summary>Returns the server's transform as of this tick, in the world, for an object that the client moves.</summary>
        public Pose ServerPose(Replica replica)
        {
            Pose local = LedBaseline(replica).PoseAt((uint)Tick, Geometry);
            return replica.Entity.Parent?.World.Compose(local, Geometry.Plane) ?? local;
        }

        private Baseline LedBaseline(Replica replica) =>
            replica.Leading.Tick == Tick ? replica.Entity.Baseline.Led(replica.Leading.Lead) : replica.Entity.Baseline;

        /// <summary>Moves an object whose baseline has changed.</summary>
        private void Follow(Replica replica, bool teleport)
        {
            Entity entity = replica.Entity;
            if (Timeline == null)
            {
                Drawing.AddKeyframe(replica, entity.Baseline, teleport);
            }

            if (!entity.LocallyOwned)
            {
                entity.Follow(entity.Baseline, (uint)Tick);
            }

            if (!replica.Moving && entity.Baseline.Moving)
            {
                replica.Moving = true;
                moving.Add(replica);
            }
        }

        private void TakeLead(in Lead lead)
        {
            Replica replica = Named(lead.Id);
            if (!replica.Leading.Listed)
            {
                leading.Add(replica);
            }

            replica.Leading = (lead, Tick, true);
        }

        /// <summary>Returns whether the part of a frame that is being applied brings an object to its tick.</summary>
        private bool KeepsUp(Replica replica) => Timeline == null || Timeline.Moves(replica);

        /// <summary>Moves the objects that have a velocity on to this tick.</summary>
        private void Extrapolate()
        {
            int kept = 0;
            for (int i = 0; i < moving.Count; i++)
            {
                Replica replica = moving[i];
                if (replica.Follows && KeepsUp(replica))
                {
                    replica.Entity.Extrapolate((uint)Tick);
                }

                replica.Moving = !replica.Gone && replica.Entity.Baseline.Moving;
                if (replica.Moving && kept++ != i)
                {
                    moving[kept - 1] = replica;
                }
            }
            moving.Truncate(kept);
        }

        private void FollowLeads()
        {
            int kept = 0;
            foreach (Replica replica in leading)
            {
                if (KeepsUp(replica))
                {
                    if (replica.Follows)
                    {
                        Place(replica);
                    }

                    replica.Leading.Listed = replica.Leading.Tick == Tick;
                }
                if (!replica.Gone && replica.Leading.Listed)
                {
                    leading[kept++] = replica;
                }
            }
            leading.Truncate(kept);
        }
    }
}
