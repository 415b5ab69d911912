#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class Session
    {
        /// <summary>Null while the session has a link.</summary>
        private Interruption? interruption;

        public bool IsInterrupted => interruption != null;

        public LinkQuality Quality
        {
            get
            {
                if (interruption != null)
                {
                    return new LinkQuality(
                        default, default, 0, outbox.Size, Nanoseconds.ToTimeSpan(Now - interruption.Since), Nanoseconds.ToTimeSpan(Now - heard));
                }
                LinkQuality q = link.Quality;
                return new LinkQuality(q.Rtt == TimeSpan.Zero ? client.Rtt : q.Rtt, q.Jitter, q.Loss, q.BacklogBytes, q.Backlog, q.Silence);
            }
        }

        private bool CanResume => login.Ticket != null;

        /// <summary>Whether the link is worth reading.</summary>
        private bool HasLink => transfer?.SourceEnded == null && interruption is null or { Dialling: true };

        private void LoseLink(CloseError cause, long now)
        {
            bool failed = Dialers.LinkFailed(cause);
            if (interruption is { Refused: false } && (failed || cause.Reason == CloseReason.Full))
            {
                link.Close(cause);

                // It waits for half to all of the pause, by the ticket, so that the clients of one outage do not come back in step.
                long pause = interruption.Pause = Dialers.NextPause(interruption.Pause);
                (interruption.Dialling, interruption.Due) = (false, now + (pause / 2) + (pause * login.Ticket![0] / 512));
                dialers.Next();
            }
            else if (failed && World == null)
            {
                FallBack(cause);
            }
            else if (failed && interruption == null && CanResume)
            {
                link.Close(cause);
                interruption = new Interruption(cause, now);
                Callbacks.Raise(client.InterruptedListeners, cause);
            }
            else
            {
                EndLink(cause);
            }
        }

        /// <summary>Gives up a silent link, and makes the attempts to resume.</summary>
        private void KeepLink(long now)
        {
            if (Reason != null || !CanResume || transfer?.SourceEnded != null)
            {
                return;
            }

            if (interruption == null)
            {
                TimeSpan silence = link.Quality.Silence;
                if (silence < Dialers.MaxSilence)
                {
                    return;
                }

                heard = now - Nanoseconds.Of(silence);
                LoseLink(Dialers.Silent, now);
            }
            else if (now - interruption.Since >= Binding.Welcome.ResumeWindow)
            {
                EndLink(interruption.Cause);
            }
            else if (now >= interruption.Due && interruption.Dialling)
            {
                LoseLink(new CloseError(CloseReason.Timeout, "the resume took too long"), now);
            }
            else if (now >= interruption.Due)
            {
                (login.Tick, interruption.Dialling, interruption.Due) = (ServerTick, true, now + Dialers.AttemptTimeout);
                SetLink(Dial(dialers, login));
            }
        }

        /// <summary>Takes the server's answer to an attempt.</summary>
        private void HandleResumed(Interruption ending, WireReader reader)
        {
            byte kind = reader.Byte();
            if (kind != (byte)ServerPayload.Resumed)
            {
                throw Faults.Malformed($"the answer to a resume has kind {kind}");
            }

            (byte[]? ticket, ulong received) = (Ticket.Read(ref reader), reader.Uvarint());
            ending.Refused = ticket == null;
            if (ending.Refused)
            {
                return;
            }

            if (received < outbox.Acknowledged)
            {
                throw Faults.Malformed($"the server has had {received} inputs, and said {outbox.Acknowledged} before");
            }

            (interruption, login.Ticket, acknowledged, transmitted) = (null, ticket, 0, received);
            dialers.Settle();
            Requests.Postpone(ending.Since, Now);
            HandleReceived(received);
            Callbacks.Raise(client.ResumedListeners);
        }

        /// <summary>Lasts from the loss of a link until the server has taken the session back.</summary>
        private sealed class Interruption
        {
            public Interruption(CloseError cause, long since) => (Cause, Since, Due) = (cause, since, since);

            public CloseError Cause { get; }

            public long Since { get; }

            public long Pause { get; set; }

            /// <summary>The session's link is an attempt.</summary>
            public bool Dialling { get; set; }

            /// <summary>The server has said that the session is over, and is about to say why.</summary>
            public bool Refused { get; set; }

            /// <summary>For the attempt to end, or else for the next to start.</summary>
            public long Due { get; set; }
        }
    }
}
