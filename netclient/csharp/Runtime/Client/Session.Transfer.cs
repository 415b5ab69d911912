#nullable enable
using System;
using System.Text;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class Session
    {
        private static readonly CloseError NoTarget = new(CloseReason.Timeout, "the target of a transfer did not take the client in time");

        /// <summary>Null unless the server is sending the client to another.</summary>
        private Transfer? transfer;

        private void Hold(Transfer under, ReadOnlySpan<byte> payload)
        {
            under.Held.Append(payload);
            if (under.Held.Size > client.Config.SendQueueBytes)
            {
                End(new CloseError(CloseReason.TooSlow, $"{under.Held.Size} bytes wait for a transfer"));
            }
        }

        /// <summary>Sends what a transfer has held, once it is no longer the session's.</summary>
        private void Release(Transfer ended)
        {
            for (ulong number = 1; number <= ended.Held.Last; number++)
            {
                Transmit(Channel.Reliable, ended.Held[number]);
            }
        }

        private void TakeTransfer(TransferOrder order)
        {
            if (transfer is Transfer earlier)
            {
                DropTransfer(new CloseError(CloseReason.Closed));
                Release(earlier);
            }
            if (order.Ticket != null)
            {
                transfer = new Transfer(order);
            }
        }

        private void DropTransfer(CloseError reason)
        {
            transfer?.Link?.Close(reason);
            transfer = null;
        }

        /// <summary>Tells the source why the client cannot follow.</summary>
        private void Stay(Transfer given, string cause)
        {
            DropTransfer(new CloseError(CloseReason.Closed));
            byte[] text = Encoding.UTF8.GetBytes(cause);
            output.Begin(ClientPayload.Stay).Uvarint(given.Order.Number).Bytes(
                text.AsSpan(0, Math.Min(text.Length, Protocol.MaxStayBytes)));
            Transmit(Channel.Reliable, output.Written);
        }

        /// <summary>
        /// Ends the session because its server is gone for good, unless the target of a transfer may have the player by
        /// now.
        /// </summary>
        private void EndLink(CloseError cause)
        {
            if (transfer?.Target == null)
            {
                EndAfterFrames(cause);
                return;
            }
            link.Close(cause);
            (transfer.SourceEnded, transfer.Deadline) =
                (cause, Now + Math.Max(transfer.Order.Timeout, transfer.Target.Welcome.ResumeWindow));
        }

        /// <summary>Dials the target, and reads what it sends.</summary>
        private void AdvanceTransfer(long now)
        {
            if (transfer is not Transfer under || Reason != null)
            {
                return;
            }

            if (under.Link == null && under.TargetEnded == null && now >= under.Due)
            {
                DialTarget(under, now);
            }

            for (bool more = true; more && transfer == under && Reason == null && under.Link != null;)
            {
                more = ReceiveFromTarget(under, under.Link, now);
            }

            if (transfer != under)
            {
                Receive(now); // what the target has sent since its first frame
            }
            else if (under.SourceEnded != null && (under.TargetEnded != null || now >= under.Deadline))
            {
                EndAfterFrames(under.SourceEnded.Reason != CloseReason.Transferred ? under.SourceEnded : under.TargetEnded ?? NoTarget);
            }
        }

        private void DialTarget(Transfer under, long now)
        {
            string refusal = "";
            under.Dialers ??= DialersTo(under.Order.Address, out refusal);
            if (under.Dialers == null)
            {
                Stay(under, refusal);
                return;
            }
            under.Link =
                Dial(under.Dialers, new Hello { Route = under.Order.Route, GameVersion = login.GameVersion, Ticket = under.Order.Ticket });
            (under.Fragments, under.Welcomed, under.Due) = (new Assembler(), false, now + Dialers.AttemptTimeout);
        }

        /// <summary>Returns whether more may be waiting.</summary>
        private bool ReceiveFromTarget(Transfer under, IConnection target, long now)
        {
            if (!target.TryReceive(out Packet packet))
            {
                CloseError? cause = target.CloseError;
                if (under.Welcomed ? target.Quality.Silence >= Dialers.MaxSilence : now >= under.Due)
                {
                    cause ??= under.Welcomed ? Dialers.Silent : NoTarget;
                }

                if (cause != null)
                {
                    LoseTarget(under, cause, now);
                }

                return false;
            }
            long arrived = Now - Nanoseconds.Of(packet.Age);
            try
            {
                if (under.Fragments.Add(packet.Payload, out ArraySegment<byte> payload))
                {
                    HandleTarget(under, payload, arrived);
                }
            }
            catch (ConnectionClosedException fault)
            {
                LoseTarget(under, fault.Error, now);
            }
            return arrived <= now;
        }

        /// <summary>
        /// Ends an attempt. Before the first welcome each dialer has one. After it the client goes on trying, since the
        /// target may have its player.
        /// </summary>
        private void LoseTarget(Transfer under, CloseError cause, long now)
        {
            under.Link?.Close(cause);
            under.Link = null;
            bool holds = under.Target != null, untried = under.Dialers!.Next();
            bool again = !under.Refused && (Dialers.LinkFailed(cause) || (holds && cause.Reason == CloseReason.Full));
            if (!holds && !(again && untried))
            {
                Stay(under, $"dialling the target: {cause}");
            }
            else if (!again)
            {
                under.TargetEnded = cause;
            }
            else
            {
                under.Due = now + under.Pause;
                if (holds)
                {
                    under.Pause = Dialers.NextPause(under.Pause);
                }
            }
        }

        /// <summary>Takes a payload from the target. It throws the faults that leave the session whole.</summary>
        private void HandleTarget(Transfer under, ArraySegment<byte> payload, long arrived)
        {
            var reader = new WireReader(payload);
            var kind = (ServerPayload)reader.Byte();
            if (kind == ServerPayload.Calls)
            {
                return; // they have overtaken the first frame
            }

            if (kind == ServerPayload.Resumed)
            {
                under.Refused = true;
            }
            else if (!under.Welcomed)
            {
                HandleTargetWelcome(under, new Welcome(payload));
            }
            else if (kind == ServerPayload.Relayed)
            {
                LeaveSource(under);
                if (reader.Uvarint() > ServerTick)
                {
                    HandleRelayed(reader.Rest, arrived);
                }
            }
            else if (kind == ServerPayload.CatchUp)
            {
                ulong tick = reader.Uvarint();
                LeaveSource(under);
                SwitchServers(under, tick, payload, arrived);
            }
            else
            {
                throw Faults.Malformed($"the target of a transfer starts with a payload of kind {(int)kind}");
            }
        }

        private void HandleRelayed(ArraySegment<byte> relayed, long arrived)
        {
            try
            {
                HandleFrame(relayed, arrived);
            }
            catch (ConnectionClosedException fault)
            {
                EndAfterFrames(fault.Error);
            }
        }

        private void HandleTargetWelcome(Transfer under, Welcome welcome)
        {
            Welcome present = Binding.Welcome;
            if (welcome.TickRate != present.TickRate || welcome.Quantum != present.Quantum || welcome.Plane != present.Plane)
            {
                throw Faults.Malformed("the target of a transfer has another tick rate, quantum or plane");
            }
            var binding = new Binding(client.Schema, welcome);
            if (under.Target == null)
            {
                Transmit(Channel.Reliable, output.Begin(ClientPayload.Follow).Uvarint(under.Order.Number).Uvarint(ServerTick).Written);
                under.FirstRequest = Requests.Next;
            }
            (under.Target, under.Welcomed) = (binding, true);
            under.Dialers!.Settle();
        }

        /// <summary>Follows the first sign that the target has the player.</summary>
        private void LeaveSource(Transfer under)
        {
            if (under.SourceEnded?.Reason != CloseReason.Transferred)
            {
                EndLink(new CloseError(CloseReason.Transferred));
            }
        }

        /// <summary>Lasts from the source's word to dial, until its word to stay or the target's first frame.</summary>
        private sealed class Transfer
        {
            public readonly TransferOrder Order;
            public readonly PayloadLog Held = new();

            /// <summary>Null until the first attempt.</summary>
            public Dialers? Dialers;

            /// <summary>To the target. Null between attempts.</summary>
            public IConnection? Link;
            public Assembler Fragments = new();

            /// <summary>On this link.</summary>
            public bool Welcomed;

            /// <summary>The target has said that the ticket is void, and is about to say why.</summary>
            public bool Refused;
            public long Pause;

            /// <summary>For the attempt to end, or else for the next to start.</summary>
            public long Due = long.MinValue;

            /// <summary>
            /// Set by the first welcome. From then on the client holds its reliable payloads, for whichever server is
            /// to have them.
            /// </summary>
            public Binding? Target;

            /// <summary>Of those that are held.</summary>
            public ulong FirstRequest;
            public CloseError? SourceEnded;
            public CloseError? TargetEnded;

            /// <summary>For the target, once the source has ended.</summary>
            public long Deadline;

            public Transfer(TransferOrder order) => Order = order;
        }
    }
}
