from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("store", "0002_slugs")]
    operations = [
        migrations.AlterField("Product", "id", models.BigAutoField(primary_key=True)),
        migrations.AlterField("Product", "title", models.TextField(db_index=True)),
        migrations.AlterField("Product", "code", models.IntegerField()),
        migrations.AlterField("Product", "price", models.DecimalField(max_digits=8, decimal_places=2, default=0)),
    ]
