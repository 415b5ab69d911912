using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Kagami.Tests
{
    internal static class TaskTests
    {
        private const string ReplyToFirst = "02 00 08 05 02 00 02 a1 62", ReplyToSecond = "02 00 08 05 02 01 02 a1 63";

        [Test]
        public static void AnAwaitGoesOnInsideTick()
        {
            using var s = new Scripted();
            int thread = Environment.CurrentManagedThreadId;
            async Task<string> Play()
            {
                await s.Client.ConnectAsync(s.Network.Dialer());
                Assert.Equal(thread, Environment.CurrentManagedThreadId);
                Say reply = await s.Client.RequestAsync<Say>(new Say { Text = "a" });
                Assert.Equal(thread, Environment.CurrentManagedThreadId);
                return reply.Text;
            }
            Task<string> playing = Play();
            s.Receive(Scripted.Welcome());
            Assert.False(playing.IsCompleted);
            s.Receive(ReplyToFirst);
            Assert.True(playing.IsCompleted);
            Assert.Equal("b", playing.Result);
        }

        [Test]
        public static void AFailedConnectGivesItsReason()
        {
            using var s = new Scripted();
            Task connecting = s.Client.ConnectAsync(s.Network.Dialer());
            s.Network.Link.End(new CloseError(CloseReason.Refused, "who?", 401));
            s.Receive();
            Assert.Equal(401, Failure<ConnectionClosedException>(connecting).Error.Code);
        }

        [Test]
        public static void CancellingAConnectClosesItsLink()
        {
            using var s = new Scripted();
            using var cancellation = new CancellationTokenSource();
            Task connecting = s.Client.ConnectAsync(s.Network.Dialer(), cancellation.Token);
            cancellation.Cancel();
            s.Receive(Scripted.Welcome());
            Assert.True(connecting.IsCanceled);
            Assert.Equal(CloseReason.Closed, s.Network.Link.CloseError!.Reason);
        }

        [Test]
        public static void CancellingAfterAdmissionDoesNothing()
        {
            using var s = new Scripted();
            using var cancellation = new CancellationTokenSource();
            s.Client.ConnectAsync(s.Network.Dialer(), cancellation.Token);
            s.Receive(Scripted.Welcome());
            cancellation.Cancel();
            s.Receive();
            Assert.True(s.Client.IsConnected);
        }

        [Test]
        public static void ARequestThatAnotherThreadCancelsEndsInTheNextTick()
        {
            using Scripted s = new Scripted().Joined();
            using var cancellation = new CancellationTokenSource();
            Task<Say> first = s.Client.RequestAsync<Say>(new Say(), cancellation.Token), second = s.Client.RequestAsync<Say>(new Say());
            Task.Run(cancellation.Cancel).Wait();
            Assert.False(first.IsCompleted);
            s.Receive();
            Assert.True(first.IsCanceled);
            s.Receive(ReplyToFirst, ReplyToSecond);
            Assert.Equal("c", second.Result.Text);

            s.Sent.Clear();
            Assert.True(s.Client.RequestAsync<Say>(new Say(), cancellation.Token).IsCanceled
                && s.Sent.Count == 0, "one that is cancelled already is not sent");
        }

        [Test]
        public static void EachFailureOfARequestHasItsException()
        {
            using Scripted s = new Scripted(new ClientConfig { RequestTimeout = TimeSpan.FromSeconds(1) }).Joined();
            Task other =
                s.Client.RequestAsync<Unheard>(new Say()), malformed = s.Client.RequestAsync<Say>(new Say()), late = s.Client.RequestAsync<Say>(new Say());
            s.Receive(ReplyToFirst, "02 00 08 04 02 01 01 c3");
            Assert.Contains("unheard", Failure<InvalidDataException>(other).Message);
            Assert.Contains("Boolean", Failure<InvalidDataException>(malformed).Message);
            s.Network.Now += Nanoseconds.Second;
            s.Receive();
            Failure<TimeoutException>(late);

            Task cut = s.Client.RequestAsync<Say>(new Say());
            s.Client.Dispose();
            Assert.Equal(CloseReason.Closed, Failure<ConnectionClosedException>(cut).Error.Reason);
        }

        private static T Failure<T>(Task task) where T : Exception
        {
            Assert.True(task.IsFaulted, "the task has failed");
            return Assert.Throws<T>(task.GetAwaiter().GetResult);
        }
    }
}
