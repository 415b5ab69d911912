#nullable enable
using System;

namespace Kagami.Wire
{
    /// <summary>What has happened to a predicted object since its last exact state, besides its inputs.</summary>
    [Flags]
    internal enum Causes : byte
    {
        None = 0,
        LateInputs = 1,
        Change = 2,
        Teleport = 4,
    }

    /// <summary>A predicted object's transform at the end of a frame's tick.</summary>
    internal struct ExactState
    {
        public ulong Id;
        public Causes Causes;
        public Vec3 Position;
        public double Yaw;

        /// <summary>All zero if the rotation is a yaw.</summary>
        public Quat Tilt;
    }

    /// <summary>Tells a client what became of its inputs.</summary>
    internal struct InputAck
    {
        /// <summary>Those run or skipped since the last acknowledgement.</summary>
        public int Consumed;

        /// <summary>The server has skipped an input, or stepped without one.</summary>
        public bool Disturbed;

        /// <summary>The inputs that wait on the server, less the steps that it is behind by.</summary>
        public int Slack;
    }

    /// <summary>The sections of a frame that are not lists of changes to objects.</summary>
    internal struct FrameStatus
    {
        /// <summary>The frame follows an absence. Its private records are whole, not changes.</summary>
        public bool CatchUp;

        /// <summary>Bit i for the section with tag i.</summary>
        public uint Sections;

        /// <summary>The scene that a not-ready section changes to, if it does.</summary>
        public string? Scene;
        public ulong SceneCounter;
        public ulong ReadyCounter;
        public ulong Player;
        public long RttMicroseconds;
        public ulong Received;
        public int Pending;
        public InputAck Ack;
        public ArraySegment<ExactState> ExactStates;
        public TransferOrder? Transfer;
    }

    /// <summary>One tick's changes, as the decoder read them. Values and call bodies alias the payload.</summary>
    internal sealed class Frame
    {
        public ulong Tick;
        public FrameStatus Status;

        public readonly RefList<Update> Updates = new();
        public readonly RefList<Lead> Leads = new();
        public readonly RefList<Record> Changes = new();
        public readonly RefList<(ulong Id, Departure Why)> Despawns = new();
        public readonly RefList<Record> Spawns = new();
        public readonly RefList<(ulong Id, Access Access)> AccessChanges = new();
        public readonly RefList<Record> Private = new();
        public readonly RefList<(ulong Id, int Slot, ulong Sequence)> Corrections = new();
        public readonly RefList<Call> Calls = new();

        // The memory behind the records' values and the status.
        public readonly RefList<FieldValue> Values = new();
        public readonly RefList<ExactState> ExactStates = new();

        private delegate ulong IdOf<T>(in T item);

        /// <summary>About the bytes of memory that the lists take.</summary>
        public long Size => 1024 + (48L * Updates.Capacity) + (192L * (Changes.Capacity + Spawns.Capacity + Private.Capacity))
            + (40L * (Leads.Capacity + Calls.Capacity)) + (
                24L * (Despawns.Capacity + AccessChanges.Capacity + Corrections.Capacity + Values.Capacity))
            + (80L * ExactStates.Capacity);

        public bool Has(Section section) => (Status.Sections & (1u << (int)section)) != 0;

        public void Mark(Section section) => Status.Sections |= 1u << (int)section;

        public void Clear()
        {
            Status = default;
            Updates.Clear();
            Leads.Clear();
            Changes.Clear();
            Despawns.Clear();
            Spawns.Clear();
            AccessChanges.Clear();
            Private.Clear();
            Corrections.Clear();
            Calls.Clear();
            Values.Clear();
            ExactStates.Clear();
        }

        /// <summary>
        /// Moves what concerns some objects into another frame, which then shares the memory of this one's values.
        /// With the status go the replies.
        /// </summary>
        public void MoveTo(Frame part, Func<ulong, bool> matches, bool withStatus)
        {
            part.Clear();
            part.Tick = Tick;
            if (withStatus)
            {
                (part.Status, Status) = (Status, default);
            }

            Move(Updates, part.Updates, matches, (in Update update) => update.Id);
            Move(Leads, part.Leads, matches, (in Lead lead) => lead.Id);
            Move(Changes, part.Changes, matches, (in Record change) => change.Id);
            Move(Despawns, part.Despawns, matches, (in (ulong Id, Departure Why) despawn) => despawn.Id);
            Move(Spawns, part.Spawns, matches, (in Record spawn) => spawn.Id);
            Move(AccessChanges, part.AccessChanges, matches, (in (ulong Id, Access Access) change) => change.Id);
            Move(Private, part.Private, matches, (in Record change) => change.Id);
            Move(Corrections, part.Corrections, matches, (in (ulong Id, int Slot, ulong Sequence) correction) => correction.Id);

            int kept = 0;
            foreach (Call call in Calls)
            {
                if (call.Form == CallForm.Object ? matches(call.Target) : call.Form != CallForm.Message && withStatus)
                {
                    part.Calls.Add(call);
                }
                else
                {
                    Calls[kept++] = call;
                }
            }
            Calls.Truncate(kept);
        }

        private static void Move<T>(RefList<T> from, RefList<T> to, Func<ulong, bool> matches, IdOf<T> idOf)
        {
            int kept = 0;
            foreach (ref T item in from)
            {
                if (matches(idOf(item)))
                {
                    to.Add(item);
                }
                else
                {
                    from[kept++] = item;
                }
            }
            from.Truncate(kept);
        }
    }
}
