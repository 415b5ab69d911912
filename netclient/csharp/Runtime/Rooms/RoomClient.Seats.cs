#nullable enable
using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Kagami.Rooms
{
    public sealed partial class RoomClient
    {
        /// <summary>The requests for seats that the lobby has yet to answer.</summary>
        private readonly List<Entry> asking = new();
        private Listeners<Action<RoomInfo>> entered;
        private Listeners<Action<Exception>> enterFailed;
        private Listeners<Action<RoomInfo>> infoChanged;
        private Listeners<Action> started;

        /// <summary>Counts the calls of Leave, each of which voids the earlier requests for seats.</summary>
        private ulong leaves;

        /// <summary>To go to, once no callback is running.</summary>
        private Entry? next;

        /// <summary>Whose room it dials, until that has answered.</summary>
        private Entry? entering;

        /// <summary>
        /// The client is in a room. This or <see cref="EnterFailed"/> is raised once for each request for a seat, and for each
        /// seat that the party's leader or the server has reserved. The end of a stay goes to the room's Disconnected.
        /// </summary>
        public event Action<RoomInfo> Entered
        {
            add => entered.Add(value);
            remove => entered.Remove(value);
        }

        public event Action<Exception> EnterFailed
        {
            add => enterFailed.Add(value);
            remove => enterFailed.Remove(value);
        }

        /// <summary>Raised for each <see cref="Info"/> that the room sends, from the first on.</summary>
        public event Action<RoomInfo> InfoChanged
        {
            add => infoChanged.Add(value);
            remove => infoChanged.Remove(value);
        }

        /// <summary>A match has started, or the client has entered a room whose match has.</summary>
        public event Action Started
        {
            add => started.Add(value);
            remove => started.Remove(value);
        }

        /// <summary>The room that the client is in, or null.</summary>
        public RoomInfo? Info { get; private set; }

        /// <summary>
        /// Asks for a new room, and a seat in it. Here and in the three ways to join, the task completes when the client is in
        /// the room, and a party's leader asks for all of its members. A client that is in a room leaves that once it has the
        /// new seat. Cancelling gives the seat back.
        /// </summary>
        public Task<RoomInfo> CreateAsync(RoomOptions? options = null, CancellationToken cancellationToken = default) =>
            AskForSeat(new RoomMessages.Create(options ?? new RoomOptions()), cancellationToken);

        /// <summary>
        /// Asks for a seat in the oldest open public room that has the options' data, and their seats if set. If there
        /// is none, it creates one.
        /// </summary>
        public Task<RoomInfo> JoinOrCreateAsync(RoomOptions? options = null, CancellationToken cancellationToken = default) =>
            AskForSeat(new RoomMessages.JoinOrCreate(options ?? new RoomOptions()), cancellationToken);

        /// <summary>Asks for a seat in a public room, or returns to a seat that the user has in any room.</summary>
        public Task<RoomInfo> JoinAsync(string id, CancellationToken cancellationToken = default) =>
            AskForSeat(new RoomMessages.Join { Id = id }, cancellationToken);

        /// <summary>Asks for a seat in a private room. Case, spaces and dashes in the code do not matter.</summary>
        public Task<RoomInfo> JoinByCodeAsync(string code, CancellationToken cancellationToken = default) =>
            AskForSeat(new RoomMessages.JoinByCode { Code = code }, cancellationToken);

        /// <summary>Leaves the room, or gives up the seat that the client has asked for. It stays in the lobby.</summary>
        public void Leave()
        {
            leaves++;
            AbandonSeat(new ConnectionClosedException(Left));
            Room.Disconnect();
        }

        /// <summary>Tells the room whether the player is ready for the start.</summary>
        /// <exception cref="InvalidOperationException">The client is in no room.</exception>
        public void SetReady(bool ready) => Room.Send(new RoomMessages.Ready { IsReady = ready });

        private void HandleSeats()
        {
            Lobby.RegisterHandler<RoomMessages.Seat>(seat =>
            {
                if (seat.Room == Info?.Id && next == null)
                {
                    GiveBack(seat); // it has that seat, and needs no ticket
                }
                else
                {
                    TakeSeat(new Entry { Seat = seat });
                }
            });
            Room.RegisterHandler<RoomMessages.Status>(status => HandleStatus(status.Info));
            Room.Transferred += () => Info = null;
            Room.ConnectFailed += FailEntry;
            Room.Disconnected += error =>
            {
                Info = null;
                FailEntry(error);
            };
        }

        private Task<RoomInfo> AskForSeat(INetworkMessage request, CancellationToken cancellationToken)
        {
            var entry = new Entry { Task = new TaskCompletionSource<RoomInfo>(), Cancellation = cancellationToken };
            ulong leavesBefore = leaves;
            asking.Add(entry);

            // The reply is awaited even after a cancellation, so that its seat can be given back.
            Request<RoomMessages.Seat>(
                request,
                (seat, error) =>
                {
                    bool awaited = asking.Remove(entry);
                    if (error == null && awaited && leaves == leavesBefore)
                    {
                        entry.Seat = seat;
                        TakeSeat(entry);
                        return;
                    }
                    if (error == null)
                    {
                        GiveBack(seat);
                    }

                    if (awaited)
                    {
                        Fail(entry, error ?? new ConnectionClosedException(Left));
                    }
                },
                cancellationToken,
                CancellationToken.None);
            return entry.Task.Task;
        }

        private void TakeSeat(Entry entry)
        {
            AbandonSeat(new ConnectionClosedException(Left));
            next = entry;
        }

        /// <summary>Fails the way to a room, if the client is on one.</summary>
        private void AbandonSeat(Exception why)
        {
            if ((next ?? entering) is not Entry abandoned)
            {
                return;
            }

            (next, entering) = (null, null);
            GiveBack(abandoned.Seat);
            outcomes.Enqueue(() => Fail(abandoned, why));
        }

        private void GiveBack(RoomMessages.Seat seat) => Tell(new RoomMessages.Cancel { Ticket = seat.Ticket });

        private void CancelEntries()
        {
            for (int i = 0; i < asking.Count; i++)
            {
                Entry entry = asking[i];
                if (!entry.Cancellation.IsCancellationRequested)
                {
                    continue;
                }

                asking.RemoveAt(i--);
                Fail(entry, new OperationCanceledException(entry.Cancellation));
            }
            if ((next ?? entering) is { Cancellation: { IsCancellationRequested: true } cancellation })
            {
                bool dialled = entering != null;
                AbandonSeat(new OperationCanceledException(cancellation));
                if (dialled)
                {
                    callbacks.Run(Room.Disconnect);
                }
            }
        }

        private void GoToSeat()
        {
            CancelEntries();
            if (next == null)
            {
                return;
            }

            callbacks.Run(Room.Disconnect);
            (entering, next) = (next, null);
            if (entering == null)
            {
                return; // a disconnect callback has left
            }

            DialRoom(entering);
        }

        private void DialRoom(Entry entry)
        {
            Dialers? way = dialers!.To(entry.Seat.Address, TransferHandler, callbacks, out string refusal);
            if (entering != entry)
            {
                return; // the handler has left
            }
            if (way == null)
            {
                AbandonSeat(new ConnectionClosedException(CloseReason.Refused, $"the room is at {entry.Seat.Address}, but {refusal}"));
                return;
            }

            Exception? error = RefusalOf(() =>
            {
                Room.SetLogin(RoomMessages.RoutePrefix + entry.Seat.Room, Encoding.UTF8.GetBytes(entry.Seat.Ticket));
                Room.Connect(way);
            });
            if (error != null)
            {
                AbandonSeat(error);
            }
        }

        private void FailEntry(CloseError error)
        {
            if (entering is not Entry failed)
            {
                return;
            }

            if (error.Reason == CloseReason.Refused && error.Code == 0)
            {
                error = new CloseError(error.Reason, error.Text, (int)LobbyReason.NoSeat); // the room has gone
            }

            entering = null;
            GiveBack(failed.Seat);
            Fail(failed, LobbyException.Of(new ConnectionClosedException(error))!);
        }

        private void Fail(Entry entry, Exception error)
        {
            callbacks.Raise(enterFailed, error);
            entry.Task?.Settle(null!, error);
        }

        private void HandleStatus(RoomInfo info)
        {
            (Entry? arrived, bool starts) = (entering, info.IsStarted && Info?.IsStarted != true);
            (Info, entering) = (info, null);
            if (arrived != null)
            {
                callbacks.Raise(entered, info);
                arrived.Task?.SetResult(info);
            }
            callbacks.Raise(infoChanged, info);
            if (starts)
            {
                callbacks.Raise(started);
            }
        }

        /// <summary>The way to one seat. It has no task if somebody else has reserved it.</summary>
        private sealed class Entry
        {
            public RoomMessages.Seat Seat = new();
            public TaskCompletionSource<RoomInfo>? Task;
            public CancellationToken Cancellation;
        }
    }
}
