import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;

/** Posts a CSV file with each of Java's own clients, at their defaults, and prints each answer on a line. */
public class Post {
    public static void main(String[] arguments) throws Exception {
        URI url = URI.create(arguments[0]);
        Path file = Path.of(arguments[1]);

        HttpClient client = HttpClient.newHttpClient();
        HttpRequest.Builder request = HttpRequest.newBuilder(url).header("Content-Type", "text/csv");
        HttpRequest sized = request.POST(HttpRequest.BodyPublishers.ofFile(file)).build();
        HttpRequest chunked = request.POST(HttpRequest.BodyPublishers.fromPublisher(sized.bodyPublisher().get())).build();
        for (HttpRequest each : new HttpRequest[] {sized, chunked}) {
            System.out.println(client.send(each, HttpResponse.BodyHandlers.ofString()).body());
        }

        HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection();
        connection.setDoOutput(true);
        connection.setRequestProperty("Content-Type", "text/csv");
        Files.copy(file, connection.getOutputStream());
        System.out.println(new String(connection.getInputStream().readAllBytes(), "UTF-8"));
    }
}
