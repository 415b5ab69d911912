#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class Session
    {
        private static readonly CloseError LeftBehind = new(CloseReason.Transferred, "the server did not reply before the client left it");

        /// <summary>The objects that must not slide to where the target's first frame has them.</summary>
        private readonly List<ulong> teleported = new();

        /// <summary>Moves the session to the target of its transfer, and applies that server's first frame.</summary>
        private void SwitchServers(Transfer under, ulong tick, ArraySegment<byte> payload, long arrived)
        {
            World world = World!;
            (Interruption? ending, Picture seen) = (interruption, new Picture(world));
            world.Timeline?.PlayAll(); // the source's frames go by the source's schema
            world.Writes.Send();
            if (Reason != null || transfer != under)
            {
                return;
            }

            AdoptTarget(under, tick, arrived);
            if (ending != null)
            {
                Requests.Postpone(ending.Since, Now);
            }

            try
            {
                HandleFrame(payload, arrived, firstOfTarget: true);
            }
            catch (ConnectionClosedException fault)
            {
                End(fault.Error);
            }
            if (Reason == null)
            {
                seen.FadeOut(teleported);
            }

            teleported.Clear();
            Requests.FailBefore(under.FirstRequest, LeftBehind);
            if (Reason == null && ending != null)
            {
                Callbacks.Raise(client.ResumedListeners);
            }

            if (Reason == null)
            {
                Callbacks.Raise(client.TransferredListeners);
            }
        }

        /// <summary>
        /// The world's ticks count on, as if the target had numbered them: so the clock and all that is kept by tick
        /// stay as they are.
        /// </summary>
        private void AdoptTarget(Transfer under, ulong tick, long arrived)
        {
            (transfer, interruption, early) = (null, null, new EarlyCalls());
            (outbox, transmitted, acknowledged) = (new PayloadLog(), 0, 0);
            SetLink(under.Link!);
            (heard, dialers, Binding) = (arrived, under.Dialers!, under.Target!);
            (login.Route, login.Ticket) = (under.Order.Route, Binding.Welcome.Ticket);
            decoder = new FrameDecoder(Binding.Welcome, client.Config.MaxObjects);
            decoder.Renumber(tick, Math.Max(World!.Tick + 1, World.Clock.Arriving(arrived)));
            Release(under);
            Transmit(Channel.Reliable, output.Begin(ClientPayload.Switched).Written);
            World.Prediction.DeclareAgain();
        }

        /// <summary>
        /// Adds to the target's first frame what only the client knows: that it is to lose whatever the frame does not give
        /// it. The objects that it keeps go by the target's schema.
        /// </summary>
        private void CompleteFirstFrame(Frame first)
        {
            World world = World!;
            world.Clock.Cut(first.Tick);
            first.Mark(Section.Player);
            first.Mark(Section.Pending);
            foreach (ref Record record in first.Private)
            {
                if (record.Has(Extras.Teleport))
                {
                    teleported.Add(record.Id);
                }
            }
            if (first.Has(Section.NotReady))
            {
                return;
            }

            HashSet<ulong> kept = new(), given = new();
            foreach (ref Record spawn in first.Spawns)
            {
                BoundType type = Binding.Types[spawn.Type];
                if (world.Find(spawn.Id) is Replica replica && replica.Bound.Local == type.Local && replica.Predicted?.Fits(type) != false)
                {
                    replica.Bound = type;
                    kept.Add(replica.Id);
                }
            }
            foreach ((ulong id, _) in first.AccessChanges)
            {
                given.Add(id);
            }

            foreach (Replica replica in world.InOrder())
            {
                if (!kept.Contains(replica.Id))
                {
                    first.Despawns.Add((replica.Id, Departure.LeftView));
                }
                else if (replica.Access != Access.None && !given.Contains(replica.Id))
                {
                    first.AccessChanges.Add((replica.Id, Access.None));
                }
            }
        }

        /// <summary>Takes a catch-up frame from the source of a transfer that has failed.</summary>
        private void HandleThaw(ArraySegment<byte> payload, long arrived)
        {
            var seen = new Picture(World!);
            HandleFrame(payload, arrived);
            if (Reason == null)
            {
                seen.FadeOut(teleported);
            }
        }
    }
}
