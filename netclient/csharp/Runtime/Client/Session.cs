#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>One connection, from its first dial through any resumes and transfers. Its world holds the objects.</summary>
    internal sealed partial class Session
    {
        private readonly NetworkClient client;
        private readonly WireWriter output = new();

        /// <summary>For being admitted.</summary>
        private readonly long deadline;
        private Dialers dialers;
        private IConnection link;
        private Assembler fragments = new();

        /// <summary>Once the client is admitted, the hello that resumes.</summary>
        private Hello login;
        private FrameDecoder decoder = null!;

        /// <summary>When the latest packet arrived.</summary>
        private long heard;

        public Session(NetworkClient client, Dialers dialers, Hello login)
        {
            (this.client, this.dialers, this.login) = (client, dialers, login);
            heard = Now;
            deadline = heard + Nanoseconds.Of(client.Config.ConnectTimeout);
            link = Dial(dialers, login);
        }

        /// <summary>Null until the client is admitted.</summary>
        public World? World { get; private set; }

        /// <summary>Set with the world.</summary>
        public Binding Binding { get; private set; } = null!;

        public Requests Requests { get; } = new();

        /// <summary>Why the session has ended, or null.</summary>
        public CloseError? Reason { get; private set; }

        /// <summary>The server's number for the latest frame. It differs from the world's after a transfer.</summary>
        public ulong ServerTick => World == null ? 0 : decoder.ServerTick(World.Tick);

        private long Now => client.Config.Now();

        private Callbacks Callbacks => client.Callbacks;

        public void End(CloseError reason) => Reason ??= reason;

        /// <summary>Hands the link all that is left, and ends.</summary>
        public void Close()
        {
            World?.Writes.Send();
            DrainOutbox(int.MaxValue);
            End(new CloseError(CloseReason.Closed));
        }

        /// <summary>The session's share of a tick.</summary>
        public void Advance()
        {
            long now = Now;
            World?.Writes.SendIfDue(now);
            Receive(now);
            AdvanceTransfer(now);
            KeepLink(now);
            if (Reason == null)
            {
                World?.Prediction.Advance(now);
            }

            if (Reason != null)
            {
                return;
            }

            if (World == null)
            {
                if (now >= deadline)
                {
                    End(new CloseError(CloseReason.Timeout, $"not admitted within {client.Config.ConnectTimeout}"));
                }

                return;
            }
            World.Advance(now);
            Requests.Cancel();
            if (IsInterrupted)
            {
                return;
            }

            Requests.Expire(now, client.Config.RequestTimeout);
            World.Writes.SendIfDue(now);
            Acknowledge();
            link.Flush();
        }

        /// <summary>Gives every start callback its stop, and every request its outcome.</summary>
        public void WindUp()
        {
            link.Close(Reason!);
            DropTransfer(Reason!);
            World?.WindUp();
            Requests.FailBefore(ulong.MaxValue, Reason!);
        }

        /// <summary>Ends the session once the game has heard of all that came before the end.</summary>
        private void EndAfterFrames(CloseError reason)
        {
            World?.Timeline?.PlayAll();
            End(reason);
        }

        private IConnection Dial(Dialers with, in Hello hello)
        {
            IConnection dialled = with.Current.Dial();
            dialled.Send(Channel.Reliable, hello.Write(output).Written);
            dialled.Flush();
            return dialled;
        }

        /// <summary>Replaces the link, which is closed.</summary>
        private void SetLink(IConnection next) => (link, fragments, challenges) = (next, new Assembler(), 0);
    }
}
