#nullable enable
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Notes the values of interpolated fields as frames arrive.</summary>
    internal sealed class FieldTracker
    {
        private readonly World world;

        public FieldTracker(World world) => this.world = world;

        public void TrackChanges(RefList<Record> records)
        {
            foreach (ref Record record in records)
            {
                TrackValues(record);
            }
        }

        /// <summary>Takes the rest of a frame, where fields start from zero.</summary>
        public void TrackNewFields(Frame frame)
        {
            foreach (ref Record spawn in frame.Spawns)
            {
                if (world.Latest(spawn.Id) is not { Bound: { Local: { Interpolates: true } } } replica)
                {
                    continue;
                }

                bool isNew = replica.FieldTracks == null;
                replica.FieldTracks ??=
                    replica.Identity!.SyncFields.ConvertAll(field => field.Is(SyncOptions.Interpolated) ? new FieldTrack() : null).ToArray();
                Restart(replica, isNew ? Access.Owner | Access.Team : Access.None, shared: true);
                TrackValues(spawn);
            }
            foreach ((ulong id, Access access) in frame.AccessChanges)
            {
                if (world.Latest(id) is not { FieldTracks: not null } replica)
                {
                    continue;
                }

                Access kept = frame.Status.CatchUp ? Access.None : replica.TrackedAccess & access;
                replica.TrackedAccess = access;
                Restart(replica, ~kept, shared: false);
            }
            TrackChanges(frame.Private);
        }

        private static FieldTrack? TrackOf(Replica replica, int serverIndex) =>
            replica.Field(serverIndex) is SyncField field ? replica.FieldTracks![field.Index] : null;

        /// <summary>
        /// Makes the fields of some private audiences zero, and perhaps the public ones. The frame's records then give
        /// the others.
        /// </summary>
        private void Restart(Replica replica, Access audiences, bool shared)
        {
            for (int i = 0; i < replica.Bound.Fields.Length; i++)
            {
                Access audience = replica.Bound.Spec.Fields[i].Audience;
                if (audience == Access.None ? shared : (audience & audiences) != 0)
                {
                    TrackOf(replica, i)?.Add(world.Tick, default, jumps: true, world.Clock.Oldest(world.Tick));
                }
            }
        }

        private void TrackValues(in Record record)
        {
            if (record.Values.Count == 0 || world.Latest(record.Id) is not { FieldTracks: not null } replica)
            {
                return;
            }

            foreach (FieldValue value in record.Values)
            {
                Kind kind = replica.Bound.Spec.Fields[value.Field].Layout.Kind;
                TrackOf(replica, value.Field)?.Add(
                    world.Tick, Components.Read(kind, value.Encoded), jumps: false, world.Clock.Oldest(world.Tick));
            }
        }
    }
}
