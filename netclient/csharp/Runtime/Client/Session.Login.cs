#nullable enable
using System;
using System.Text;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class Session
    {
        /// <summary>On this link.</summary>
        private int challenges;
        private int redirects;

        private void HandleLogin(ArraySegment<byte> payload)
        {
            switch (Assembler.KindOf(payload))
            {
                case ServerPayload.Challenge:
                    HandleChallenge(payload[1..]);
                    break;
                case ServerPayload.Redirect:
                    HandleRedirect(new WireReader(payload[1..]));
                    break;
                default:
                    HandleWelcome(new Welcome(payload));
                    break;
            }
        }

        private void HandleWelcome(Welcome welcome)
        {
            Binding = new Binding(client.Schema, welcome);
            decoder = new FrameDecoder(welcome, client.Config.MaxObjects);
            World = new World(client, this, welcome);
            (login.Credentials, login.Ticket) = (default, welcome.Ticket);
            dialers.Settle();
            Callbacks.Raise(client.ConnectedListeners);
            client.SettleConnect(null);
            if (welcome.Scene.Length > 0)
            {
                World.Events.DispatchScene();
            }
            else if (!client.Config.ManualReady)
            {
                SendReady(World.ReadyCounter);
            }

            HandleEarlyCalls();
        }

        private void HandleChallenge(ArraySegment<byte> challenge)
        {
            if (++challenges > Protocol.MaxChallenges || challenge.Count > Protocol.MaxHelloBytes)
            {
                throw Faults.TooLarge($"challenge {challenges} of a login has {challenge.Count} bytes");
            }
            if (client.ChallengeHandler == null)
            {
                throw new ConnectionClosedException(
                    CloseReason.Refused, "the server's login asks a challenge, and the client has no ChallengeHandler");
            }
            (IConnection askedOn, int round) = (link, challenges);
            Callbacks.Run<byte[], Action<byte[]>>(client.ChallengeHandler, challenge.ToArray(), answer =>
            {
                bool awaited = askedOn == link && round == challenges && World == null;
                round = 0;
                if (!awaited)
                {
                    return;
                }

                if (answer.Length > Protocol.MaxHelloBytes)
                {
                    End(new CloseError(CloseReason.TooLarge, $"an answer of {answer.Length} bytes, past {Protocol.MaxHelloBytes}"));
                }
                else
                {
                    Transmit(Channel.Reliable, output.Begin(ClientPayload.Answer).Raw(answer).Written);
                }
            });
        }

        /// <summary>Starts the handshake again, where the server has said.</summary>
        private void HandleRedirect(WireReader reader)
        {
            string address =
                Encoding.UTF8.GetString(TransferOrder.ReadPlace(ref reader)), route = Encoding.UTF8.GetString(TransferOrder.ReadPlace(ref reader));
            byte[] credentials = TransferOrder.ReadPlace(ref reader).ToArray();
            if (++redirects > Protocol.MaxRedirects)
            {
                throw Faults.Malformed($"the login was redirected over {Protocol.MaxRedirects} times");
            }

            Dialers next = DialersTo(address, out string refusal)
                ?? throw new ConnectionClosedException(
                    CloseReason.Refused, $"the server sends the client to {address[..Math.Min(address.Length, 64)]}, but {refusal}");
            if (Reason != null)
            {
                return; // the handler has disconnected
            }

            link.Close(new CloseError(CloseReason.Transferred));
            (dialers, login.Route, login.Credentials) = (next, route, credentials);
            SetLink(Dial(dialers, login));
        }

        /// <summary>Tries the next dialer for a client that is not yet admitted, or else ends the session.</summary>
        private void FallBack(CloseError cause)
        {
            if (!dialers.Next())
            {
                End(cause);
                return;
            }
            link.Close(cause);
            SetLink(Dial(dialers, login));
        }

        private Dialers? DialersTo(string address, out string refusal) => dialers.To(address, client.TransferHandler, Callbacks, out refusal);
    }
}
